import { fineTuningConfig, STARTER, type Experiment, type ModelVersion } from '@forewarn/contracts';
import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { UNREGISTERED_PARENT, useParents } from '../models/parent.tsx';
import { differingKeys, settingOf, statedKeys } from '../runs/settings.ts';
import { useApi } from '../session/queries.ts';
import { Loaded } from '../widgets/states.tsx';
import { useQueryParam } from '../widgets/url-state.ts';
import { ConfigFields, pathOf } from './config-fields.tsx';
import { DraftInput, type DraftProps } from './draft-fields.tsx';
import { textAt, valueAt, withValue } from './draft.ts';
import { RequestEditor } from './request-editor.tsx';

/** No model can have this name. */
const OWN_FILE = '(file)';

const inheritedFrom = ({ config, artifact }: ModelVersion): object =>
  fineTuningConfig(config, artifact, {});

/** A parent that is not in the registry stays in the config, by its file's hash. */
function requestLike({ dataset, config, tags }: Experiment, parent?: ModelVersion): object {
  const keys = parent ? differingKeys([config, inheritedFrom(parent)]) : statedKeys(config);
  const basics = {
    dataset,
    from: parent && `${parent.model}@${parent.version}`,
    tags: tags.length > 0 ? tags : undefined,
  };
  return keys.reduce<object>(
    (draft, key) => withValue(draft, pathOf(key), settingOf(config, key)) as object,
    basics,
  );
}

function describeStart(from: string): string {
  if (from === '') return 'New weights';
  if (from === OWN_FILE) return `Fine-tune ${UNREGISTERED_PARENT}`;
  return `Fine-tune ${from.split('@')[0] === STARTER ? 'the starter' : from.replace('@', ' v')}`;
}

function Basics(form: DraftProps): ReactNode {
  const { draft, onChange } = form;
  const inProduction = (useApi('listModels', []).data ?? []).flatMap(
    ({ name, productionVersion }) => (productionVersion ? `${name}@${productionVersion}` : []),
  );
  const from =
    textAt(draft, ['from'], 'text') || (valueAt(draft, pathOf('parent')) ? OWN_FILE : '');
  const starts = [...new Set(['', `${STARTER}@1`, ...inProduction, from])];
  return (
    <>
      <NativeSelect
        label="Start from"
        data={starts.map((value) => ({ value, label: describeStart(value) }))}
        value={from}
        onChange={({ currentTarget: { value } }) =>
          onChange(
            withValue(withValue(draft, pathOf('parent'), undefined), ['from'], value || undefined),
          )
        }
      />
      <DraftInput
        {...form}
        path={['tags']}
        notation="texts"
        label="Tags"
        placeholder="Optional, with commas between"
      />
    </>
  );
}

function Panels(form: DraftProps): ReactNode {
  const [model = '', given] = textAt(form.draft, ['from'], 'text').split('@');
  const once = { refetchInterval: false } as const;
  const latest = useApi('getModel', [model], { ...once, enabled: model !== '' && !given }).data;
  const version = Number(given ?? latest?.productionVersion);
  const parent = useApi('getVersion', [model, version], { ...once, enabled: version > 0 }).data;
  return <ConfigFields {...form} title="Config" inherited={parent && inheritedFrom(parent)} />;
}

const NewExperiment = ({ first }: { first: object }): ReactNode => (
  <RequestEditor
    noun="experiment"
    first={first}
    shownKeys={['from', 'tags', 'config']}
    submit={(client, request) => client.submitExperiment(request)}
    Basics={Basics}
    Panels={Panels}
  />
);

function Like({ run }: { run: Experiment }): ReactNode {
  const parents = useParents(run.config.parent);
  if (!run.config.parent) return <NewExperiment first={requestLike(run)} />;
  return (
    <Loaded query={parents}>
      {([parent]) => <NewExperiment first={requestLike(run, parent)} />}
    </Loaded>
  );
}

export function NewExperimentPage(): ReactNode {
  const [like] = useQueryParam('like');
  const query = useApi('getExperiment', [like ?? ''], {
    enabled: like !== null,
    refetchInterval: false,
  });
  if (like === null) return <NewExperiment first={{}} />;
  return <Loaded query={query}>{(run) => <Like key={run.id} run={run} />}</Loaded>;
}
