import { fineTuningConfig, STARTER, type Experiment } from '@forewarn/contracts';
import { NativeSelect } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { settingOf, statedKeys } from '../runs/settings.ts';
import { useApi } from '../session/queries.ts';
import { Loaded } from '../widgets/states.tsx';
import { useQueryParam } from '../widgets/url-state.ts';
import { ConfigFields, toConfig, type Settings } from './config-fields.tsx';
import { RequestEditor } from './request-editor.tsx';

function settingsOf({ config }: Experiment): Settings {
  const asText = (value: unknown): string =>
    typeof value === 'string' ? value : JSON.stringify(value);
  return Object.fromEntries(statedKeys(config).map((key) => [key, asText(settingOf(config, key))]));
}

function NewExperiment({ like }: { like?: Experiment }): ReactNode {
  const [settings, setSettings] = useState(like ? settingsOf(like) : {});
  const [from, setFrom] = useState('');
  const models =
    useApi('listModels', []).data?.filter(
      ({ name, productionVersion }) => productionVersion && name !== STARTER,
    ) ?? [];
  const [model = '', version] = from.split('@');
  const parent = useApi('getVersion', [model, Number(version)], {
    enabled: from !== '',
    refetchInterval: false,
  }).data;
  return (
    <RequestEditor
      noun="experiment"
      dataset={like?.dataset}
      read={() => ({ from: from || undefined, config: toConfig(settings) })}
      submit={(client, request) => client.submitExperiment(request)}
      basics={
        <NativeSelect
          label="Start from"
          data={[
            { value: '', label: 'New weights' },
            { value: `${STARTER}@1`, label: 'Fine-tune the starter' },
            ...models.map(({ name, productionVersion }) => ({
              value: `${name}@${productionVersion}`,
              label: `Fine-tune ${name} v${productionVersion}`,
            })),
          ]}
          value={from}
          onChange={(event) => setFrom(event.currentTarget.value)}
        />
      }
    >
      <ConfigFields
        title="Config"
        settings={settings}
        inherited={parent && fineTuningConfig(parent.config, parent.artifact, {})}
        onChange={setSettings}
      />
    </RequestEditor>
  );
}

export function NewExperimentPage(): ReactNode {
  const [like] = useQueryParam('like');
  const query = useApi('getExperiment', [like ?? ''], {
    enabled: like !== null,
    refetchInterval: false,
  });
  if (like === null) return <NewExperiment />;
  return <Loaded query={query}>{(experiment) => <NewExperiment like={experiment} />}</Loaded>;
}
