import { nameSchema } from '@forewarn/contracts';
import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { asSentence } from '../widgets/states.tsx';

/** The name of a monitor, a target or a token. */
export const NameInput = ({ suggested }: { suggested?: string }): ReactNode => (
  <TextInput
    name="name"
    label="Name"
    description="Letters, digits, dots, dashes and underscores."
    defaultValue={suggested}
    required
    autoComplete="off"
    onChange={({ currentTarget: field }) =>
      field.setCustomValidity(
        asSentence(nameSchema.safeParse(field.value.trim()).error?.issues[0]?.message ?? ''),
      )
    }
    data-autofocus
  />
);
