import { ActionIcon, Group, NativeSelect, Select, Stack, Text } from '@mantine/core';
import { TrashIcon } from '@primer/octicons-react';
import type { ReactNode } from 'react';
import { formatValue } from '../format.ts';
import { defaultsOf, KEY_SCHEMAS, meaningOf, settingOf } from '../runs/settings.ts';
import { Panel } from '../widgets/page.tsx';
import { Empty } from '../widgets/states.tsx';
import { choicesOf, SETTABLE_KEYS } from './config-fields.tsx';
import { DraftInput, type DraftProps } from './draft-fields.tsx';
import { keysAt, textAt, valueAt, withText, withValue } from './draft.ts';

const KINDS = [
  { value: 'values', label: 'A list' },
  { value: 'linear', label: 'A range' },
  { value: 'log', label: 'A log range' },
];

/** With the key's choices, or else its default. */
function asList(draft: unknown, key: string): unknown {
  const choices = KEY_SCHEMAS.has(key) ? choicesOf(key) : [];
  const text = choices?.join(', ') ?? formatValue(settingOf(defaultsOf({}), key));
  return withValue(draft, ['parameters', key], withText({}, ['values'], text, 'list'));
}

function ParameterRow({ name: key, ...form }: DraftProps & { name: string }): ReactNode {
  const { draft, onChange } = form;
  const path = ['parameters', key];
  const isList = valueAt(draft, [...path, 'values']) !== undefined;
  const input = (part: string, label: string): ReactNode => (
    <DraftInput
      {...form}
      path={[...path, part]}
      notation={isList ? 'list' : 'yaml'}
      aria-label={`${label} of ${key}`}
      placeholder={label}
      required
    />
  );

  function setKind(kind: string): void {
    if (kind === 'values') return onChange(asList(draft, key));
    onChange(withValue(withValue(draft, [...path, 'values'], undefined), [...path, 'scale'], kind));
  }

  return (
    <Group gap="xs" align="flex-start">
      <div style={{ flex: '1 1 280px' }}>
        <Text size="sm" fw={500}>
          {key}
        </Text>
        <Text size="xs" c="dimmed">
          {meaningOf(key)}
        </Text>
      </div>
      <Group gap="xs" wrap="nowrap" flex="1 1 420px">
        <NativeSelect
          aria-label={`Kind of ${key}`}
          w={124}
          flex="none"
          data={KINDS}
          value={isList ? 'values' : textAt(draft, [...path, 'scale']) || 'linear'}
          onChange={(event) => setKind(event.currentTarget.value)}
        />
        <Group gap="xs" grow wrap="nowrap" flex={1}>
          {isList ? (
            input('values', 'Values')
          ) : (
            <>
              {input('min', 'Least')}
              {input('max', 'Most')}
            </>
          )}
        </Group>
        <ActionIcon
          variant="default"
          size="input-sm"
          aria-label={`Remove ${key}`}
          onClick={() => onChange(withValue(draft, path, undefined))}
        >
          <TrashIcon />
        </ActionIcon>
      </Group>
    </Group>
  );
}

export function ParameterFields(form: DraftProps): ReactNode {
  const keys = keysAt(form.draft, ['parameters']);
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
          data={SETTABLE_KEYS.filter((key) => !keys.includes(key))}
          value={null}
          onChange={(key) => key && form.onChange(asList(form.draft, key))}
        />
      }
    >
      {keys.length === 0 ? (
        <Empty title="Add a parameter to vary" />
      ) : (
        <Stack gap="sm">
          {keys.map((key) => (
            <ParameterRow key={key} name={key} {...form} />
          ))}
        </Stack>
      )}
    </Panel>
  );
}
