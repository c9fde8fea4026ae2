import type { Config } from '@forewarn/contracts';
import { Select } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatValue } from '../format.ts';
import { defaultsOf, KEY_SCHEMAS, meaningOf, settingOf } from '../runs/settings.ts';
import { Panel } from '../widgets/page.tsx';
import { DraftInput, DraftSelect, type DraftProps } from './draft-fields.tsx';
import { textAt, valueAt, withText, type Path } from './draft.ts';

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

export const pathOf = (key: string): Path => ['config', ...key.split('.')];

export function choicesOf(key: string): string[] | undefined {
  const { type, enum: values } = KEY_SCHEMAS.get(key)!;
  return type === 'boolean' ? ['true', 'false'] : values?.map(String);
}

interface ConfigFieldsProps extends DraftProps {
  title: string;
  /** What an empty field stands for, if not the defaults. */
  inherited?: unknown;
  /** Keys that a sweep varies, and that therefore have no field. */
  varied?: string[];
}

export function ConfigFields({
  title,
  inherited,
  varied = [],
  ...form
}: ConfigFieldsProps): ReactNode {
  const { draft, onChange } = form;
  const stated = SETTABLE_KEYS.filter((key) => valueAt(draft, pathOf(key)) !== undefined);
  const keys = [...new Set([...USUAL_KEYS, ...stated])].filter((key) => !varied.includes(key));
  const choiceOf = (key: string): string | undefined =>
    choicesOf(key)!.find((choice) => choice === textAt(draft, pathOf(key)));
  const chosen = { model: choiceOf('model'), preset: choiceOf('preset') } as Partial<Config>;

  function field(key: string): ReactNode {
    const usual = formatValue(
      settingOf(inherited ?? defaultsOf(key.includes('.') ? chosen : {}), key),
    );
    const choices = choicesOf(key)?.map((value) => ({ value, label: value }));
    const shared = {
      ...form,
      path: pathOf(key),
      label: key,
      description: meaningOf(key),
      inputWrapperOrder: ['label', 'input', 'description'] as ('label' | 'input' | 'description')[],
    };
    return choices ? (
      <DraftSelect
        key={key}
        {...shared}
        choices={[{ value: '', label: `${usual} (unchanged)` }, ...choices]}
      />
    ) : (
      <DraftInput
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
          onChange={(key) => key && onChange(withText(draft, pathOf(key), '', 'yaml'))}
        />
      }
    >
      <div className="field-grid">{keys.map(field)}</div>
    </Panel>
  );
}
