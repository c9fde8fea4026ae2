import type { Candidate, Monitor } from '@forewarn/contracts';
import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatDuration } from '../format.ts';
import { pollWhile, useApi } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { numberIn, timeIn } from '../widgets/fields.ts';
import { DatasetLink, VersionLink } from '../widgets/links.tsx';
import { Panel } from '../widgets/page.tsx';
import { asSentence, Empty, Loaded, Notice } from '../widgets/states.tsx';
import { ageColumn, Status } from '../widgets/values.tsx';

const KINDS = {
  retrain: {
    label: 'Retrain',
    submit: 'Start retraining',
    about:
      'It trains on what the monitor has recorded, with your verdicts as labels. Quiet time counts as healthy.',
    every: 'retrainEveryHours',
  },
  'graph-refresh': {
    label: 'Refresh the graph',
    submit: 'Start the refresh',
    about: "It keeps production's weights, and fits the graph again on the monitor's healthy time.",
    every: 'refreshEveryHours',
  },
} as const;

const isUnderWay = ({ status }: Candidate): boolean => status === 'queued' || status === 'running';

function Unreviewed({ monitor }: { monitor: string }): ReactNode {
  const [waiting] =
    useApi('listIncidents', [{ monitor, verdict: 'unreviewed', limit: 1 }]).data ?? [];
  return (
    waiting && (
      <Notice tone="warning">
        <p style={{ margin: 0 }}>
          The time of{' '}
          <Link to={`/incidents?monitor=${monitor}&verdict=unreviewed`}>
            incidents with no verdict
          </Link>{' '}
          is left out.
        </p>
      </Notice>
    )
  );
}

function RequestButton({ monitor, kind }: { monitor: string; kind: Candidate['kind'] }): ReactNode {
  const { label, submit, about } = KINDS[kind];
  return (
    <DialogButton
      label={label}
      title={`${label} from ${monitor}`}
      scope="submit"
      button={{ size: 'xs' }}
    >
      {(close) => (
        <ChangeForm
          submit={submit}
          change={(client, { from, to, model, epochs }) =>
            client.requestCandidate(monitor, {
              kind,
              model,
              from: timeIn(from),
              to: timeIn(to),
              config: epochs ? { training: { epochs: Number(epochs) } } : undefined,
            })
          }
          onDone={close}
          onCancel={close}
        >
          <Text size="sm">
            {about} The result is a new version, which scores only once you promote it.
          </Text>
          <Unreviewed monitor={monitor} />
          <div className="field-grid">
            <TextInput
              name="from"
              type="datetime-local"
              label="From (UTC)"
              description="The start of the recording if empty"
            />
            <TextInput
              name="to"
              type="datetime-local"
              label="To (UTC)"
              description="Now if empty"
            />
            <TextInput
              name="model"
              label="Model"
              description="Whose next version it is. The monitor's if empty"
            />
            {kind === 'retrain' && (
              <TextInput
                name="epochs"
                type="number"
                min={1}
                max={10_000}
                label="Epochs"
                description="The default if empty"
              />
            )}
          </div>
        </ChangeForm>
      )}
    </DialogButton>
  );
}

const ScheduleButton = ({ monitor }: { monitor: Monitor }): ReactNode => (
  <DialogButton
    label="Schedule"
    title={`The schedule of ${monitor.name}`}
    scope="admin"
    button={{ size: 'xs' }}
  >
    {(close) => (
      <ChangeForm
        submit="Save"
        change={(client, fields) =>
          client.changeMonitor(
            monitor.name,
            Object.fromEntries(
              Object.values(KINDS).map(({ every }) => [every, numberIn(fields[every])]),
            ),
          )
        }
        onDone={close}
        onCancel={close}
      >
        <div className="field-grid">
          {Object.values(KINDS).map(({ label, every }) => (
            <TextInput
              key={every}
              name={every}
              type="number"
              step="any"
              min={0.01}
              max={8760}
              label={`${label} every (hours)`}
              placeholder="Never"
              defaultValue={monitor[every] ?? ''}
            />
          ))}
        </div>
      </ChangeForm>
    )}
  </DialogButton>
);

function Outcome({ model, version, error, experiment }: Candidate): ReactNode {
  if (version) return <VersionLink model={model} version={version} />;
  if (error) return asSentence(error);
  return experiment && <Link to={`/experiments/${experiment}`}>Follow the training</Link>;
}

export function CandidatesPanel({ monitor }: { monitor: Monitor }): ReactNode {
  const { name, productionVersion } = monitor;
  const candidates = useApi(
    'listCandidates',
    [name],
    pollWhile((all) => all.some(isUnderWay)),
  );
  const schedule = Object.values(KINDS).flatMap(({ label, every }) =>
    monitor[every] ? ` ${label}: every ${formatDuration(3600 * monitor[every])}.` : [],
  );
  return (
    <Panel
      title="Candidates"
      about={`Versions made from this monitor's recording. Open one to promote it.${schedule.join('')}`}
      actions={
        <>
          <RequestButton monitor={name} kind="retrain" />
          {productionVersion && <RequestButton monitor={name} kind="graph-refresh" />}
          <ScheduleButton monitor={monitor} />
        </>
      }
    >
      <Loaded query={candidates}>
        {(rows) => (
          <DataTable
            name="candidates"
            rows={rows}
            rowKey={({ id }) => id}
            empty={
              <Empty title="No candidates yet">
                Retrain to teach a model this system and your verdicts.
              </Empty>
            }
            columns={[
              { title: 'Status', cell: ({ status }) => <Status of={status} /> },
              { title: 'Result', kind: 'prose', cell: (candidate) => <Outcome {...candidate} /> },
              { title: 'Kind', cell: ({ kind }) => KINDS[kind].label },
              {
                title: 'Dataset',
                cell: ({ dataset }) => dataset && <DatasetLink dataset={dataset} />,
              },
              { title: 'By', cell: ({ createdBy }) => createdBy },
              ageColumn('Asked for'),
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
