import { SWEEP_LIMITS } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { FIGURE_CHOICES } from '../evaluation/figures.ts';
import { FIXED, useApi } from '../session/queries.ts';
import { Loaded } from '../widgets/states.tsx';
import { useQueryParam } from '../widgets/url-state.ts';
import { ConfigFields } from './config-fields.tsx';
import { DraftInput, DraftSelect, type DraftProps } from './draft-fields.tsx';
import { keysAt, textAt, withValue } from './draft.ts';
import { ParameterFields } from './parameter-fields.tsx';
import { RequestEditor } from './request-editor.tsx';

const FIRST_REQUEST = {
  method: 'tpe',
  parameters: {
    'training.learningRate': { min: 0.001, max: 0.02, scale: 'log' },
    'network.hidden': { values: [16, 32] },
  },
};

const METHODS = [
  { value: 'tpe', label: 'TPE: learns from earlier trials' },
  { value: 'random', label: 'Random' },
  { value: 'grid', label: 'Grid: every combination' },
];

const Basics = (form: DraftProps): ReactNode => (
  <>
    <DraftSelect {...form} path={['method']} label="Method" choices={METHODS} />
    <DraftSelect
      {...form}
      path={['metric', 'name']}
      label="Rank trials by"
      choices={[{ value: '', label: 'The AUPRC that suits the model' }, ...FIGURE_CHOICES]}
      // A goal that was stated is that of the figure before.
      onChange={(draft) => form.onChange(withValue(draft, ['metric', 'goal'], undefined))}
    />
    <DraftInput
      {...form}
      path={['maxTrials']}
      label="Trials"
      type="number"
      min={1}
      max={SWEEP_LIMITS.trials}
      placeholder={textAt(form.draft, ['method']) === 'grid' ? 'The whole grid' : '20'}
    />
    <DraftInput
      {...form}
      path={['maxSeconds']}
      label="Time budget in seconds"
      type="number"
      min={1}
      placeholder="None"
    />
    <DraftInput
      {...form}
      path={['seeds']}
      label="Seeds for each trial"
      placeholder="1, or a list such as [7, 8]"
    />
    <DraftInput
      {...form}
      path={['maxConcurrent']}
      label="Runs at a time"
      type="number"
      min={1}
      max={SWEEP_LIMITS.concurrent}
      placeholder="4"
    />
    <DraftSelect
      {...form}
      path={['earlyStopping']}
      label="Poor trials"
      choices={[
        { value: '', label: 'Run to their end' },
        { value: 'true', label: 'Stop early' },
      ]}
    />
  </>
);

const Panels = (form: DraftProps): ReactNode => (
  <>
    <ParameterFields {...form} />
    <ConfigFields
      {...form}
      title="What all trials share"
      varied={keysAt(form.draft, ['parameters'])}
    />
  </>
);

const NewSweep = ({ first }: { first: object }): ReactNode => (
  <RequestEditor
    noun="sweep"
    first={first}
    shownKeys={[
      'method',
      'metric',
      'maxTrials',
      'maxSeconds',
      'seeds',
      'maxConcurrent',
      'earlyStopping',
      'parameters',
      'config',
    ]}
    submit={(client, request) => client.submitSweep(request)}
    Basics={Basics}
    Panels={Panels}
  />
);

export function NewSweepPage(): ReactNode {
  const [like] = useQueryParam('like');
  const query = useApi('getSweepRequest', [like ?? ''], { ...FIXED, enabled: like !== null });
  if (like === null) return <NewSweep first={FIRST_REQUEST} />;
  return <Loaded query={query}>{(request) => <NewSweep key={like} first={request} />}</Loaded>;
}
