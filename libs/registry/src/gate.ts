import {
  isLowerBetter,
  NotFoundError,
  type Comparison,
  type GatePolicy,
  type GateReplay,
  type ModelVersion,
  type Scores,
} from '@forewarn/contracts';
import { findTask, type TaskRequest } from '@forewarn/orchestration';
import { getDataset, type Queries } from '@forewarn/store';
import { requireTask } from './jobs.ts';

/** So that a loss of exactly the tolerance passes, however the shares were rounded. */
const ROUNDING = 1e-9;

const show = (value: number): number => Number(value.toPrecision(3));

type Verdict = Pick<Comparison, 'passed' | 'refusals' | 'cases' | 'incidents' | 'figures'>;

export function judge({ cases, incidents, figures }: GateReplay, policy: GatePolicy): Verdict {
  const refusals: string[] = [];
  const enough = incidents >= policy.minIncidents;
  if (!enough)
    refusals.push(
      `it needs ${policy.minIncidents} incidents that neither version's weights or graph were fitted on, and has ${incidents} ` +
        '(a small dataset is cross-validated, which uses up all its cases, as does a graph refresh)',
    );
  const tolerances = Object.entries(policy.tolerances) as [keyof Scores, number][];
  const compared = tolerances.map(([name, tolerance]): Comparison['figures'][number] => {
    const candidate = figures?.candidate[name] ?? null;
    const production = figures?.production[name] ?? null;
    const row = { name, candidate, production, tolerance };
    if (candidate === null || production === null) {
      if (enough) refusals.push(`${name} cannot be measured on these cases`);
      return { ...row, verdict: 'unmeasured' };
    }
    const loss = isLowerBetter(name) ? candidate - production : production - candidate;
    if (loss <= tolerance + ROUNDING) return { ...row, verdict: 'passed' };
    refusals.push(
      `${name} goes from ${show(production)} to ${show(candidate)}, beyond its tolerance of ${tolerance}`,
    );
    return { ...row, verdict: 'regressed' };
  });
  return { passed: refusals.length === 0, refusals, cases, incidents, figures: compared };
}

export interface Contest {
  candidate: ModelVersion;
  production: ModelVersion;
  policy: GatePolicy;
  codeVersion: string;
}

/** The replay that decides a contest. Tolerances are no part of it, so changing them reruns nothing. */
async function replayFor(
  db: Queries,
  { candidate, production, policy, codeVersion }: Contest,
): Promise<{ dataset: string; request: TaskRequest } | undefined> {
  const ref = policy.dataset ?? (candidate.dataset ?? production.dataset)?.split('@')[0];
  if (!ref) return undefined;
  const { name, version, artifact } = await getDataset(db, ref);
  const models = { candidate: candidate.artifact, production: production.artifact };
  const sameSource = Object.entries({ candidate, production })
    .filter(([, { dataset }]) => dataset?.startsWith(`${name}@`))
    .map(([role]) => role);
  const inputs = { models, datasets: {}, sameSource };
  return {
    dataset: `${name}@${version}`,
    request: { task: 'gate', datasetArtifact: artifact, inputs, codeVersion },
  };
}

/** Throws TaskNeeded until the replay has run. */
export async function compare(db: Queries, contest: Contest): Promise<Comparison> {
  const replay = await replayFor(db, contest);
  const job = replay && (await requireTask(db, replay.request));
  const nothing: GateReplay = { cases: 0, incidents: 0, figures: null };
  return {
    ...judge((job?.summary as GateReplay | undefined) ?? nothing, contest.policy),
    candidateVersion: contest.candidate.version,
    productionVersion: contest.production.version,
    dataset: replay?.dataset ?? null,
    job: job?.id ?? null,
  };
}

/** For the record of a forced promotion, which nothing about the gate may hold up. */
export async function compareIfReplayed(db: Queries, contest: Contest): Promise<Comparison | null> {
  const replay = await replayFor(db, contest).catch((error: unknown) => {
    if (!(error instanceof NotFoundError)) throw error;
  });
  const job = replay && (await findTask(db, replay.request));
  return job?.status === 'succeeded' ? compare(db, contest) : null;
}
