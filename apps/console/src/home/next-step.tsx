import type { Scope } from '@forewarn/contracts';
import { Stepper, Text } from '@mantine/core';
import { least } from 'd3-array';
import type { ReactNode } from 'react';
import { urgencyOf } from '../live/monitor-state.ts';
import { useApi } from '../session/queries.ts';
import { ScopedButton } from '../widgets/actions.tsx';
import { Panel } from '../widgets/page.tsx';

interface Step {
  name: string;
  isDone: boolean;
  text: ReactNode;
  action: [label: string, path: string, scope: Scope];
}

/** Leads from a dataset to a monitor that scores with its model, and then goes away. */
export function NextStep(): ReactNode {
  const datasets = useApi('listDatasets', []).data;
  const trained = useApi('listExperiments', [{ status: 'succeeded', limit: 1 }]).data;
  const models = useApi('listModels', []).data;
  const monitors = useApi('listMonitors', []).data;
  if (!datasets || !trained || !models || !monitors) return null;

  const [model] = models;
  const steps: Step[] = [
    {
      name: 'Data',
      isDone: datasets.length > 0,
      text: "The starter needs no training. To improve on it, retrain it from a monitor's Model tab, or upload the telemetry of past incidents.",
      action: ['Upload a dataset', '/datasets', 'submit'],
    },
    {
      name: 'Train',
      isDone: trained.length > 0,
      text: 'Run an experiment on your dataset. The defaults suit most systems.',
      action: ['Run an experiment', '/experiments/new', 'submit'],
    },
    {
      name: 'Promote',
      isDone: models.some(({ productionVersion }) => productionVersion),
      text: "Check the experiment's evaluation, register it as a model's version, and promote that.",
      action: model
        ? [`Open ${model.name}`, `/models/${model.name}`, 'read']
        : ['Open the evaluation', `/experiments/${trained[0]?.id}/evaluation`, 'read'],
    },
    {
      name: 'Go live',
      isDone: monitors.some(({ productionVersion, heardAt }) => productionVersion && heardAt),
      text: 'Give a monitor the model, and send it telemetry.',
      action: ['Set up the monitor', `/live/${least(monitors, urgencyOf)!.name}/model`, 'read'],
    },
  ];
  const active = steps.findLastIndex(({ isDone }) => isDone) + 1;
  if (active === steps.length) return null;
  const { text, action } = steps[active]!;
  return (
    <Panel title="A model of your own">
      <Stepper active={active} size="xs" iconSize={24} maw={720}>
        {steps.map(({ name }) => (
          <Stepper.Step key={name} label={name} />
        ))}
      </Stepper>
      <Text size="sm" my="md" maw={720}>
        {text}
      </Text>
      <ScopedButton to={action[1]} scope={action[2]}>
        {action[0]}
      </ScopedButton>
    </Panel>
  );
}
