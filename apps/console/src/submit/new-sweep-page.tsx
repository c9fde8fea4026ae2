import { FIGURE_NAMES, SWEEP_LIMITS } from '@forewarn/contracts';
import { NativeSelect, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { ConfigFields, toConfig, type Settings } from './config-fields.tsx';
import {
  draftOf,
  ParameterFields,
  toParameters,
  type ParameterDraft,
} from './parameter-fields.tsx';
import { RequestEditor } from './request-editor.tsx';

const FIRST_PARAMETERS: ParameterDraft[] = [
  { ...draftOf('training.learningRate'), kind: 'log', min: '0.001', max: '0.02' },
  { ...draftOf('network.hidden'), values: '16, 32' },
];

const METHODS = [
  { value: 'tpe', label: 'TPE: learns from earlier trials' },
  { value: 'random', label: 'Random' },
  { value: 'grid', label: 'Grid: every combination' },
];

export function NewSweepPage(): ReactNode {
  const [search, setSearch] = useState({
    method: 'tpe',
    metric: '',
    maxTrials: '',
    seeds: '',
    earlyStopping: '',
  });
  const [drafts, setDrafts] = useState(FIRST_PARAMETERS);
  const [settings, setSettings] = useState<Settings>({});
  const { method, metric, maxTrials, seeds, earlyStopping } = search;
  const bound = (key: keyof typeof search): object => ({
    value: search[key],
    onChange: (event: { currentTarget: { value: string } }) =>
      setSearch({ ...search, [key]: event.currentTarget.value }),
  });
  return (
    <RequestEditor
      noun="sweep"
      read={() => ({
        method,
        metric: metric ? { name: metric } : undefined,
        maxTrials: maxTrials ? Number(maxTrials) : undefined,
        seeds: seeds ? Number(seeds) : undefined,
        earlyStopping: earlyStopping ? true : undefined,
        parameters: toParameters(drafts),
        config: toConfig(settings),
      })}
      submit={(client, request) => client.submitSweep(request)}
      basics={
        <>
          <NativeSelect label="Method" data={METHODS} {...bound('method')} />
          <NativeSelect
            label="Rank trials by"
            data={[
              { value: '', label: 'riskAuprc, or plantedAuprc if label-free' },
              ...FIGURE_NAMES,
            ]}
            {...bound('metric')}
          />
          <TextInput
            label="Trials"
            type="number"
            min={1}
            max={SWEEP_LIMITS.trials}
            placeholder={method === 'grid' ? 'The whole grid' : '20'}
            {...bound('maxTrials')}
          />
          <TextInput
            label="Seeds for each trial"
            type="number"
            min={1}
            max={SWEEP_LIMITS.seeds}
            placeholder="1"
            {...bound('seeds')}
          />
          <NativeSelect
            label="Poor trials"
            data={[
              { value: '', label: 'Run to their end' },
              { value: 'asha', label: 'Stop early' },
            ]}
            {...bound('earlyStopping')}
          />
        </>
      }
    >
      <ParameterFields drafts={drafts} onChange={setDrafts} />
      <ConfigFields
        title="What all trials share"
        settings={settings}
        varied={drafts.map(({ key }) => key)}
        onChange={setSettings}
      />
    </RequestEditor>
  );
}
