// Promoting and rolling back. Each acts on the production version that its user saw when the dialog
// opened, so that a change by someone else in between is refused, not overridden.
import { RefusedError, type Client } from '@forewarn/client';
import {
  comparisonSchema,
  isReason,
  type Comparison,
  type Job,
  type RegisteredModel,
} from '@forewarn/contracts';
import { Checkbox, Code, Text, Textarea, type ButtonProps } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { JobProgress } from '../runs/progress.tsx';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { GateComparison } from './gate-comparison.tsx';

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

function PromoteForm({
  model,
  version,
  close,
}: {
  model: RegisteredModel;
  version: number;
  close(): void;
}): ReactNode {
  const [{ name, productionVersion: expectedVersion }] = useState(model);
  const [gateJob, setGateJob] = useState<Job>();
  const [refusal, setRefusal] = useState<Comparison>();

  async function promote(
    client: Client,
    { reason, force }: Record<string, string>,
  ): Promise<boolean> {
    try {
      await client.promote(
        name,
        { version, expectedVersion, reason, force: Boolean(force) },
        setGateJob,
      );
      return true;
    } catch (error) {
      if (!(error instanceof RefusedError && error.problem.comparison)) throw error;
      setRefusal(comparisonSchema.parse(error.problem.comparison));
      return false;
    } finally {
      setGateJob(undefined);
    }
  }

  return (
    <ChangeForm
      submit={`Promote v${version}`}
      change={promote}
      onDone={(promoted) => promoted && close()}
      onCancel={close}
    >
      <Text size="sm">
        {expectedVersion
          ? `The gate first replays it and v${expectedVersion} on cases that neither trained on. If it passes, monitors switch to it within seconds.`
          : 'Nothing is in production yet, so there is no gate to pass.'}
      </Text>
      <Reason />
      {gateJob && <JobProgress job={gateJob} prefix="The gate: " />}
      {refusal && (
        <>
          <GateComparison comparison={refusal} />
          {(refusal.cases === 0
            ? refusal.figures.length > 0
            : refusal.incidents < model.gate.minIncidents) && (
            <Text size="sm">
              Let a monitor of this model record for longer, or upload newer cases and name them
              with <Code>forewarn model gate {name} --dataset NAME</Code>.
            </Text>
          )}
          <Checkbox
            name="force"
            label="Promote it anyway. The history will say that it was forced"
          />
        </>
      )}
    </ChangeForm>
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
  const [{ name, productionVersion: expectedVersion, rollbackVersion }] = useState(model);
  return (
    <ChangeForm
      submit={`Roll back to v${rollbackVersion}`}
      change={(client, { reason }) =>
        client.rollBack(name, { expectedVersion, toVersion: rollbackVersion!, reason })
      }
      onDone={close}
      onCancel={close}
    >
      <Text size="sm">
        Monitors switch from v{expectedVersion} to v{rollbackVersion} within seconds, with no gate.
      </Text>
      <Reason />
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
