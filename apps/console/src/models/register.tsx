import { Autocomplete, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { VersionLink, versionPath } from '../widgets/links.tsx';

interface RegisterProps {
  experiment: string;
  dataset: string;
}

function RegisterForm({
  experiment,
  dataset,
  close,
}: RegisterProps & { close(): void }): ReactNode {
  const navigate = useNavigate();
  const names = useApi('listModels', [], { refetchInterval: false }).data?.map(({ name }) => name);
  const versions = useApi('findVersions', [{ experiment }]).data;
  const [typed, setTyped] = useState<string>();
  const name = typed ?? versions?.[0]?.model ?? dataset.split('@')[0]!;
  const earlier = versions?.find(({ model }) => model === name.trim());
  return (
    <ChangeForm
      submit={earlier ? `Open v${earlier.version}` : 'Register'}
      change={(client) => client.registerVersion(name.trim(), { experiment })}
      outcome={(version) => (
        <>
          It is <VersionLink {...version} />.
        </>
      )}
      disabled={!versions}
      onDone={(version) => navigate(versionPath(version))}
      onCancel={close}
    >
      <Autocomplete
        label="Model"
        description="A new name makes a new model."
        data={names}
        value={name}
        onChange={setTyped}
        openOnFocus={false}
        required
        data-autofocus
      />
      <Text size="sm" role="status">
        {earlier
          ? `It is version ${earlier.version} of ${earlier.model} already. Name another model to register it there too.`
          : versions &&
            "It becomes the model's next version, and scores nothing until it is promoted."}
      </Text>
    </ChangeForm>
  );
}

export const RegisterButton = ({
  label,
  ...props
}: RegisterProps & { label: string }): ReactNode => (
  <DialogButton
    label={label}
    title="Register a model version"
    scope="submit"
    button={{ variant: 'filled' }}
  >
    {(close) => <RegisterForm {...props} close={close} />}
  </DialogButton>
);
