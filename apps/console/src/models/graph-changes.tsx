// Each makes a new version of a version's weights with another graph, to be promoted like any other.
import type { ModelVersion, RegisteredModel } from '@forewarn/contracts';
import { NativeSelect, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { DatasetField } from '../datasets/dataset-field.tsx';
import { useApi } from '../session/queries.ts';
import { DialogButton, TaskForm } from '../widgets/actions.tsx';
import { versionPath } from '../widgets/links.tsx';
import { Loaded, Notice } from '../widgets/states.tsx';
import { planOf, type ModelCall } from './model-tasks.tsx';

interface GraphFormProps {
  model: RegisteredModel;
  submit: string;
  call(fromVersion: number, fields: Record<string, string>): ModelCall;
  close(): void;
  children?: ReactNode;
}

function GraphForm({ model, submit, call, close, children }: GraphFormProps): ReactNode {
  const { name, productionVersion } = model;
  const navigate = useNavigate();

  function form(versions: ModelVersion[]): ReactNode {
    const trained = versions.filter(({ dataset }) => dataset);
    if (trained.length === 0)
      return (
        <Notice tone="warning">
          Every version of this model was imported, so the server has no cases to set its thresholds
          on. Train one here first.
        </Notice>
      );
    return (
      <TaskForm
        submit={submit}
        plan={(fields) => planOf(call(Number(fields.weights), fields))}
        onDone={(version) => navigate(versionPath({ model: name, version }))}
        onCancel={close}
      >
        <NativeSelect
          name="weights"
          label="Keep the weights of"
          data={trained.map(({ version, graphVersion }) => ({
            value: String(version),
            label: `v${version}, which has graph ${graphVersion}${version === productionVersion ? ' (in production)' : ''}`,
          }))}
          defaultValue={String(
            (trained.find(({ version }) => version === productionVersion) ?? trained[0]!).version,
          )}
          data-autofocus
        />
        {children}
        <Text size="sm">
          Its thresholds are set anew. The result is a new version, which scores nothing until it is
          promoted.
        </Text>
      </TaskForm>
    );
  }
  return <Loaded query={useApi('listVersions', [name])}>{form}</Loaded>;
}

export const RefreshButton = ({ model }: { model: RegisteredModel }): ReactNode => (
  <DialogButton
    label="Refresh the graph"
    title={`Refresh the graph of ${model.name}`}
    scope="submit"
  >
    {(close) => (
      <GraphForm
        model={model}
        submit="Refresh"
        call={(fromVersion, { dataset }) => ({
          model: model.name,
          kind: 'refresh',
          request: { fromVersion, dataset },
        })}
        close={close}
      >
        <DatasetField
          label="Fit the graph on"
          description="Only its healthy time is read. The gate cannot judge on cases that a graph was fitted on."
          usual="The latest version of what it was trained on"
        />
      </GraphForm>
    )}
  </DialogButton>
);

export const RegraphButton = ({
  model,
  graph,
}: {
  model: RegisteredModel;
  graph: number;
}): ReactNode => (
  <DialogButton
    label={`Use graph ${graph} with a version`}
    title={`Use graph ${graph} with a version of ${model.name}`}
    scope="submit"
    button={{ size: 'xs' }}
  >
    {(close) => (
      <GraphForm
        model={model}
        submit="Make the version"
        call={(fromVersion) => ({
          model: model.name,
          kind: 'regraph',
          request: { fromVersion, graphVersion: graph },
        })}
        close={close}
      />
    )}
  </DialogButton>
);
