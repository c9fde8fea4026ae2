// The changes to a model that wait for a job. Each is plain data, so that it can outlast a reload.
import type { Client } from '@forewarn/client';
import { InputError, type PromoteRequest, type RefreshRequest } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Task, TaskPlan } from '../tasks/task.ts';
import { VersionLink, versionPath } from '../widgets/links.tsx';
import { describeProblem } from '../widgets/states.tsx';
import { Refusals, refusedComparison } from './gate-comparison.tsx';

export type ModelCall = { model: string } & (
  | { kind: 'promote'; request: PromoteRequest }
  | { kind: 'refresh'; request: RefreshRequest }
  | { kind: 'regraph'; request: { fromVersion: number; graphVersion: number } }
);

/** Its result is the version that it made, or put in production. */
type VersionPlan = TaskPlan<number>;

async function refresh(
  client: Client,
  model: string,
  request: RefreshRequest,
  task: Task,
): Promise<number> {
  const { version, job } = await client.refreshGraph(model, request, task.onJob);
  if (version) return version;
  throw new InputError(`the refresh failed: ${job.error}`);
}

function NotPromoted({
  error,
  ...candidate
}: {
  model: string;
  version: number;
  error: Error;
}): ReactNode {
  const comparison = refusedComparison(error);
  return (
    <>
      {comparison ? (
        <>
          The gate refused it.
          <Refusals comparison={comparison} />
        </>
      ) : (
        describeProblem(error)
      )}
      <div>
        <Link to={versionPath(candidate)}>
          Open v{candidate.version} to try again, or to force it
        </Link>
      </div>
    </>
  );
}

function partsOf({ model, kind, request }: ModelCall): VersionPlan {
  const candidate = (version: number): ReactNode => (
    <>
      It is <VersionLink model={model} version={version} />, which scores nothing until it is
      promoted.
    </>
  );
  switch (kind) {
    case 'promote':
      return {
        title: `Promote ${model} v${request.version}`,
        change: async (client, { onJob }) =>
          (await client.promote(model, request, onJob)).productionVersion!,
        outcome: (version) => (
          <>
            <VersionLink model={model} version={version} /> is in production.
          </>
        ),
        problem: (error) => <NotPromoted model={model} version={request.version} error={error} />,
        isCancellable: true,
      };
    case 'refresh':
      return {
        title: `Refresh the graph of ${model}`,
        change: (client, task) => refresh(client, model, request, task),
        outcome: candidate,
      };
    case 'regraph':
      return {
        title: `Use graph ${request.graphVersion} with ${model} v${request.fromVersion}`,
        change: async (client, { onJob }) =>
          (await client.registerVersion(model, request, onJob)).version,
        outcome: candidate,
        isCancellable: true,
      };
  }
}

export const planOf = (call: ModelCall): VersionPlan => ({ ...partsOf(call), saved: call });
