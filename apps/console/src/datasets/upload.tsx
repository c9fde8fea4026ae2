import type { Client } from '@forewarn/client';
import { InputError, NAME_PATTERN, NAME_RULE, type StoredDataset } from '@forewarn/contracts';
import { Code, Text, TextInput } from '@mantine/core';
import { useRef, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { DialogButton, TaskForm } from '../widgets/actions.tsx';
import { DatasetLink } from '../widgets/links.tsx';
import { asSentence } from '../widgets/states.tsx';
import { refOf } from './dataset-field.tsx';

/** A browser will not read a file that has changed since it was chosen, and reports a network error. */
async function upload(
  client: Client,
  name: string,
  field: HTMLInputElement,
): Promise<StoredDataset> {
  const file = field.files![0]!;
  try {
    return await client.uploadDataset(name, file);
  } catch (error) {
    if (
      await file
        .slice(0, 1)
        .arrayBuffer()
        .then(Boolean, () => false)
    )
      throw error;
    field.value = '';
    throw new InputError(
      `"${file.name}" has changed or moved since you chose it. Choose it again.`,
    );
  }
}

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
        <TaskForm
          submit="Upload"
          plan={({ name = '' }) => ({
            title: `Upload ${name}`,
            change: (client) => upload(client, name, file.current!),
            outcome: (stored) => (
              <>
                It is stored as <DatasetLink dataset={refOf(stored)} />.
              </>
            ),
            isCancellable: true,
          })}
          onDone={(stored: StoredDataset) => navigate(`/datasets/${refOf(stored)}`)}
          onCancel={close}
        >
          <TextInput
            name="name"
            label="Name"
            description="A name in use gets its next version."
            pattern={NAME_PATTERN}
            title={asSentence(NAME_RULE)}
            required
            data-autofocus
          />
          <TextInput
            ref={file}
            type="file"
            accept=".zip,.gz,.tgz,.csv,.json,.parquet"
            variant="unstyled"
            radius={0}
            label="File"
            description="A zip or tar.gz of up to 4 GiB, or one metrics file of healthy time. It is checked before it is stored, which takes a while for a large one."
            required
          />
          <div>
            <Text size="sm" mb={4}>
              An archive holds a folder for each case:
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
        </TaskForm>
      )}
    </DialogButton>
  );
}
