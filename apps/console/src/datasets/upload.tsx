import { Code, Text, TextInput } from '@mantine/core';
import { useRef, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';

export function UploadButton(): ReactNode {
  const navigate = useNavigate();
  const file = useRef<HTMLInputElement>(null);
  return (
    <DialogButton
      label="Upload a dataset"
      title="Upload a dataset"
      scope="submit"
      button={{ variant: 'filled' }}
    >
      {(close) => (
        <ChangeForm
          submit="Upload"
          change={(client, { name = '' }) => client.uploadDataset(name, file.current!.files![0]!)}
          onDone={({ name, version }) => navigate(`/datasets/${name}@${version}`)}
          onCancel={close}
        >
          <TextInput
            name="name"
            label="Name"
            description="A name in use gets its next version."
            required
            data-autofocus
          />
          <TextInput
            ref={file}
            type="file"
            accept=".zip,.gz,.tgz"
            variant="unstyled"
            radius={0}
            label="Archive"
            description="A zip or tar.gz of up to 4 GiB. It is checked before it is stored, which takes a while for a large one."
            required
          />
          <div>
            <Text size="sm" mb={4}>
              It holds a folder for each case:
            </Text>
            <Code block tabIndex={0}>
              {[
                'incidents.csv          case,start,failure,end,service,fault',
                'dependencies.csv       caller,callee (optional)',
                'march-3/metrics.csv    time,carts_cpu,carts_latency,...',
                'march-3/logs.csv       optional, like traces.csv',
              ].join('\n')}
            </Code>
          </div>
        </ChangeForm>
      )}
    </DialogButton>
  );
}
