import { Autocomplete, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';

interface RegisterButtonProps {
  label: string;
  experiment: string;
  dataset: string;
}

export function RegisterButton({ label, experiment, dataset }: RegisterButtonProps): ReactNode {
  const navigate = useNavigate();
  const names = useApi('listModels', [], { refetchInterval: false }).data?.map(({ name }) => name);
  return (
    <DialogButton
      label={label}
      title="Register a model version"
      scope="submit"
      button={{ variant: 'filled' }}
    >
      {(close) => (
        <ChangeForm
          submit="Register"
          change={(client, { name = '' }) => client.registerVersion(name, { experiment })}
          onDone={({ model, version }) => navigate(`/models/${model}/versions/${version}`)}
          onCancel={close}
        >
          <Text size="sm">
            It becomes the model&apos;s next version, and scores nothing until it is promoted.
          </Text>
          <Autocomplete
            name="name"
            label="Model"
            description="A new name makes a new model."
            data={names}
            defaultValue={dataset.split('@')[0]}
            openOnFocus={false}
            required
            data-autofocus
          />
        </ChangeForm>
      )}
    </DialogButton>
  );
}
