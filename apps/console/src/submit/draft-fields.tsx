import {
  NativeSelect,
  TextInput,
  type NativeSelectProps,
  type TextInputProps,
} from '@mantine/core';
import type { ReactNode } from 'react';
import { textAt, withText, type Notation, type Path } from './draft.ts';

export interface DraftProps {
  draft: unknown;
  onChange(draft: unknown): void;
}

type FieldProps = DraftProps & { path: Path; notation?: Notation };

export const DraftInput = ({
  draft,
  onChange,
  path,
  notation = 'yaml',
  ...props
}: FieldProps & Omit<TextInputProps, 'onChange'>): ReactNode => (
  <TextInput
    {...props}
    value={textAt(draft, path, notation)}
    onChange={(event) => onChange(withText(draft, path, event.currentTarget.value, notation))}
  />
);

type SelectProps = FieldProps &
  Omit<NativeSelectProps, 'onChange'> & { choices: { value: string; label: string }[] };

/** A value that is none of the choices is shown as one more. */
export function DraftSelect({
  draft,
  onChange,
  path,
  notation = 'yaml',
  choices,
  ...props
}: SelectProps): ReactNode {
  const value = textAt(draft, path, notation);
  return (
    <NativeSelect
      {...props}
      data={
        choices.some((choice) => choice.value === value)
          ? choices
          : [...choices, { value, label: value }]
      }
      value={value}
      onChange={(event) => onChange(withText(draft, path, event.currentTarget.value, notation))}
    />
  );
}
