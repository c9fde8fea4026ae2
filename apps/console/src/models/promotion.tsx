import { RefusedError } from '@forewarn/client';
import { isReason, jobSchema, type RegisteredModel } from '@forewarn/contracts';
import { Checkbox, Text, Textarea, type ButtonProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { ChangeForm, DialogButton, TaskForm } from '../widgets/actions.tsx';
import { asSentence, Notice, Problem } from '../widgets/states.tsx';
import { GateComparison, refusedComparison } from './gate-comparison.tsx';
import { planOf } from './model-tasks.tsx';
import { useSeenProduction } from './seen-production.tsx';

const Reason = (): ReactNode => (
  <Textarea
    name="reason"
    label="Reason"
    description="It is kept in the history."
    maxLength={2000}
    required
    onChange={({ currentTarget: field }) =>
      field.setCustomValidity(isReason(field.value) ? '' : 'Give a reason.')
    }
    data-autofocus
  />
);

/** Whether the gate refused or could not judge, the version can be forced. */
function Refusal({ model, error }: { model: RegisteredModel; error: Error }): ReactNode {
  const problem = error instanceof RefusedError ? error.problem : undefined;
  if (!problem || [401, 403, 409].includes(problem.status)) return <Problem error={error} />;
  const comparison = refusedComparison(error);
  const job = jobSchema.safeParse(problem.job).data;
  const needsCases =
    comparison &&
    (comparison.cases === 0
      ? comparison.figures.length > 0
      : comparison.incidents < model.gate.minIncidents);
  return (
    <>
      {comparison && <GateComparison comparison={comparison} />}
      {job && (
        <Notice tone="critical" title="The gate's job failed, so nothing was compared">
          <div>{asSentence(job.error ?? '')}</div>
          After a minute, promoting again runs it again.
        </Notice>
      )}
      {!comparison && !job && <Problem error={error} />}
      {needsCases && (
        <Text size="sm">
          Let a monitor of this model record for longer. Or{' '}
          <Link to="/datasets">upload newer cases</Link>, and choose them with “Edit the gate” on
          the model&apos;s page.
        </Text>
      )}
      <Checkbox name="force" label="Promote it anyway. The history will say that it was forced" />
    </>
  );
}

function PromoteForm({
  model,
  version,
  close,
}: {
  model: RegisteredModel;
  version: number;
  close(): void;
}): ReactNode {
  const { seen, changed, markSent, isRefusalCurrent } = useSeenProduction(model);
  const { name, productionVersion: expectedVersion } = seen;
  return (
    <TaskForm
      submit={`Promote v${version}`}
      plan={({ reason, force }) => {
        markSent();
        const request = { version, expectedVersion, reason, force: Boolean(force) };
        return planOf({ model: name, kind: 'promote', request });
      }}
      problem={(error) => isRefusalCurrent && <Refusal model={model} error={error} />}
      disabled={Boolean(changed)}
      onDone={close}
      onCancel={close}
    >
      <Text size="sm">
        {expectedVersion
          ? `The gate first replays it and v${expectedVersion} on cases that neither trained on. If it passes, monitors switch to it within seconds.`
          : 'No version is in production yet. If a monitor’s retraining made this one, the gate first compares it with the starter.'}
      </Text>
      <Reason />
      {changed}
    </TaskForm>
  );
}

export const PromoteButton = ({
  model,
  version,
  button,
}: {
  model: RegisteredModel;
  version: number;
  button: ButtonProps;
}): ReactNode => (
  <DialogButton
    label="Promote"
    title={`Promote ${model.name} v${version}`}
    scope="promote"
    button={button}
  >
    {(close) => <PromoteForm model={model} version={version} close={close} />}
  </DialogButton>
);

function RollBackForm({ model, close }: { model: RegisteredModel; close(): void }): ReactNode {
  const { seen, changed, markSent, isRefusalCurrent } = useSeenProduction(model);
  const { name, productionVersion: expectedVersion, rollbackVersion } = seen;
  return (
    <ChangeForm
      submit={rollbackVersion ? `Roll back to v${rollbackVersion}` : 'Roll back'}
      change={(client, { reason }) => {
        markSent();
        return client.rollBack(name, { expectedVersion, toVersion: rollbackVersion!, reason });
      }}
      outcome={({ productionVersion }) => `v${productionVersion} is in production.`}
      problem={(error) => isRefusalCurrent && <Problem error={error} />}
      disabled={Boolean(changed) || !rollbackVersion}
      onDone={close}
      onCancel={close}
    >
      <Text size="sm">
        {rollbackVersion
          ? `Monitors switch from v${expectedVersion} to v${rollbackVersion} within seconds, with no gate.`
          : `Nothing was in production before v${expectedVersion}, so there is nothing to roll back to.`}
      </Text>
      <Reason />
      {changed}
    </ChangeForm>
  );
}

export const RollBackButton = ({ model }: { model: RegisteredModel }): ReactNode => (
  <DialogButton
    label="Roll back"
    title={`Roll back ${model.name}`}
    scope="promote"
    button={{ disabled: !model.rollbackVersion }}
  >
    {(close) => <RollBackForm model={model} close={close} />}
  </DialogButton>
);
