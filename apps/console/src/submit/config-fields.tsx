import { parseYaml, withSetting, type Config } from '@forewarn/contracts';
import { NativeSelect, Select, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatValue } from '../format.ts';
import { defaultsOf, KEY_SCHEMAS, meaningOf, settingOf } from '../runs/settings.ts';
import { Panel } from '../widgets/page.tsx';

/** What was typed for each dotted key, in YAML as `--set` takes it. Empty means the default. */
export type Settings = Record<string, string>;

const USUAL_KEYS = [
  'model',
  'preset',
  'training.epochs',
  'training.learningRate',
  'labels.entryService',
  'labels.horizonSeconds',
];

/** `parent` is set by choosing a model to fine-tune. */
export const SETTABLE_KEYS: string[] = [...KEY_SCHEMAS.keys()].filter((key) => key !== 'parent');

export const toConfig = (settings: Settings): unknown =>
  Object.entries(settings)
    .filter(([, text]) => text.trim())
    .reduce<unknown>((config, [key, text]) => withSetting(config, key, parseYaml(text, key)), {});

export function choicesOf(key: string): string[] | undefined {
  const { type, enum: values } = KEY_SCHEMAS.get(key)!;
  return type === 'boolean' ? ['true', 'false'] : values?.map(String);
}

interface ConfigFieldsProps {
  title: string;
  settings: Settings;
  /** What an empty field stands for, if not the defaults. */
  inherited?: unknown;
  /** Keys that a sweep varies, and that therefore have no field. */
  varied?: string[];
  onChange(settings: Settings): void;
}

export function ConfigFields({
  title,
  settings,
  inherited,
  varied = [],
  onChange,
}: ConfigFieldsProps): ReactNode {
  const keys = [...new Set([...USUAL_KEYS, ...Object.keys(settings)])].filter(
    (key) => !varied.includes(key),
  );
  const chosen = {
    model: settings.model || undefined,
    preset: settings.preset || undefined,
  } as Partial<Config>;
  const set = (key: string, text: string): void => onChange({ ...settings, [key]: text });

  function field(key: string): ReactNode {
    const usual = formatValue(
      settingOf(inherited ?? defaultsOf(key.includes('.') ? chosen : {}), key),
    );
    const choices = choicesOf(key);
    const shared = {
      label: key,
      description: meaningOf(key),
      inputWrapperOrder: ['label', 'input', 'description'] as ('label' | 'input' | 'description')[],
      value: settings[key] ?? '',
      onChange: (event: { currentTarget: { value: string } }) =>
        set(key, event.currentTarget.value),
    };
    return choices ? (
      <NativeSelect
        key={key}
        {...shared}
        data={[{ value: '', label: `${usual} (unchanged)` }, ...choices]}
      />
    ) : (
      <TextInput
        key={key}
        {...shared}
        placeholder={['[]', 'null'].includes(usual) ? 'Not set' : usual}
      />
    );
  }

  return (
    <Panel
      title={title}
      about="What you leave empty keeps the value shown."
      actions={
        <Select
          aria-label="Add a setting"
          placeholder="Add a setting"
          size="xs"
          w={250}
          searchable
          data={SETTABLE_KEYS.filter((key) => ![...keys, ...varied].includes(key))}
          value={null}
          onChange={(key) => key && set(key, '')}
        />
      }
    >
      <div className="field-grid">{keys.map(field)}</div>
    </Panel>
  );
}
