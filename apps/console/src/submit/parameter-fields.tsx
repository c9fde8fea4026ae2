import { parseYaml } from '@forewarn/contracts';
import { ActionIcon, Group, NativeSelect, Select, Stack, Text, TextInput } from '@mantine/core';
import { TrashIcon } from '@primer/octicons-react';
import type { ReactNode } from 'react';
import { formatValue } from '../format.ts';
import { defaultsOf, meaningOf, settingOf } from '../runs/settings.ts';
import { Panel } from '../widgets/page.tsx';
import { Empty } from '../widgets/states.tsx';
import { choicesOf, SETTABLE_KEYS } from './config-fields.tsx';

/** One key to vary, as it was typed. */
export interface ParameterDraft {
  key: string;
  kind: 'values' | 'linear' | 'log';
  values: string;
  min: string;
  max: string;
}

const KINDS = [
  { value: 'values', label: 'A list' },
  { value: 'linear', label: 'A range' },
  { value: 'log', label: 'A log range' },
];

export const draftOf = (key: string): ParameterDraft => ({
  key,
  kind: 'values',
  values: choicesOf(key)?.join(', ') ?? formatValue(settingOf(defaultsOf({}), key)),
  min: '',
  max: '',
});

export const toParameters = (drafts: ParameterDraft[]): object =>
  Object.fromEntries(
    drafts.map(({ key, kind, values, min, max }) => [
      key,
      kind === 'values'
        ? { values: parseYaml(`[${values}]`, key) }
        : { min: parseYaml(min, key), max: parseYaml(max, key), scale: kind },
    ]),
  );

interface ParameterFieldsProps {
  drafts: ParameterDraft[];
  onChange(drafts: ParameterDraft[]): void;
}

export function ParameterFields({ drafts, onChange }: ParameterFieldsProps): ReactNode {
  function row(draft: ParameterDraft): ReactNode {
    const { key, kind } = draft;
    const bound = (part: keyof ParameterDraft, label: string): object => ({
      'aria-label': `${label} of ${key}`,
      placeholder: label,
      required: true,
      value: draft[part],
      onChange: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
        onChange(drafts.map((other) => (other === draft ? { ...draft, [part]: value } : other))),
    });
    return (
      <Group key={key} gap="xs" wrap="nowrap" align="flex-start">
        <div style={{ flex: 1 }}>
          <Text size="sm" fw={500}>
            {key}
          </Text>
          <Text size="xs" c="dimmed">
            {meaningOf(key)}
          </Text>
        </div>
        <NativeSelect {...bound('kind', 'Kind')} w={130} data={KINDS} />
        <Group gap="xs" grow wrap="nowrap" flex={1}>
          {kind === 'values' ? (
            <TextInput {...bound('values', 'Values')} />
          ) : (
            <>
              <TextInput {...bound('min', 'Least')} />
              <TextInput {...bound('max', 'Most')} />
            </>
          )}
        </Group>
        <ActionIcon
          variant="default"
          size="input-sm"
          aria-label={`Remove ${key}`}
          onClick={() => onChange(drafts.filter((other) => other !== draft))}
        >
          <TrashIcon />
        </ActionIcon>
      </Group>
    );
  }
  return (
    <Panel
      title="What to vary"
      about="Put commas between the values of a list."
      actions={
        <Select
          aria-label="Add a parameter"
          placeholder="Add a parameter"
          size="xs"
          w={250}
          searchable
          data={SETTABLE_KEYS.filter((key) => !drafts.some((draft) => draft.key === key))}
          value={null}
          onChange={(key) => key && onChange([...drafts, draftOf(key)])}
        />
      }
    >
      {drafts.length === 0 ? (
        <Empty title="Add a parameter to vary" />
      ) : (
        <Stack gap="sm">{drafts.map(row)}</Stack>
      )}
    </Panel>
  );
}
