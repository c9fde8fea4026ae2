import type { Client } from '@forewarn/client';
import { parseYaml, type DatasetSummary } from '@forewarn/contracts';
import { Button, NativeSelect, SegmentedControl, Textarea, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { stringify } from 'yaml';
import { refOf } from '../datasets/datasets-page.tsx';
import { useApi } from '../session/queries.ts';
import { ChangeForm } from '../widgets/actions.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { useQueryChoice, useQueryParam } from '../widgets/url-state.ts';

const EDITORS = ['Form', 'YAML'] as const;

interface RequestEditorProps {
  noun: 'experiment' | 'sweep';
  /** The dataset to offer first. */
  dataset?: string;
  /** The request that the form holds, but for its name and dataset. */
  read(): object;
  /** The server checks the request. */
  submit(client: Client, request: never): Promise<{ id: string }>;
  /** More fields beside the name and the dataset. */
  basics: ReactNode;
  children: ReactNode;
}

function Editor({
  datasets,
  editor,
  ...props
}: RequestEditorProps & { datasets: DatasetSummary[]; editor: string }): ReactNode {
  const { noun, read, submit, basics, children } = props;
  const navigate = useNavigate();
  const [name, setName] = useState('');
  const [dataset, setDataset] = useState(
    useQueryParam('dataset')[0] ?? props.dataset ?? refOf(datasets[0]!),
  );
  /** Until it is edited, the YAML follows the form. */
  const [edited, setEdited] = useState<string>();
  const fromForm = (): object => ({ name: name.trim() || undefined, dataset, ...read() });

  function formAsYaml(): string {
    try {
      return stringify(fromForm());
    } catch (error) {
      return `# ${(error as Error).message}\n`;
    }
  }
  const request = (): unknown =>
    editor === 'Form' ? fromForm() : (parseYaml(edited ?? formAsYaml(), 'The text') ?? {});

  return (
    <ChangeForm
      submit={`Start the ${noun}`}
      change={async (client) => submit(client, request() as never)}
      onDone={({ id }) => navigate(`/${noun}s/${id}`)}
    >
      {editor === 'Form' ? (
        <>
          <Panel title="Basics">
            <div className="field-grid">
              <TextInput
                label="Name"
                placeholder="Optional"
                maxLength={200}
                value={name}
                onChange={(event) => setName(event.currentTarget.value)}
              />
              <NativeSelect
                label="Dataset"
                data={[...new Set([...datasets.map(refOf), dataset])]}
                value={dataset}
                onChange={(event) => setDataset(event.currentTarget.value)}
              />
              {basics}
            </div>
          </Panel>
          {children}
        </>
      ) : (
        <Panel
          title="The request"
          about={`What POST /${noun}s takes, in YAML or JSON. Edits here do not change the form.`}
          actions={
            edited !== undefined && (
              <Button size="xs" variant="default" onClick={() => setEdited(undefined)}>
                Start again from the form
              </Button>
            )
          }
        >
          <Textarea
            aria-label="YAML"
            rows={18}
            resize="vertical"
            spellCheck={false}
            styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
            value={edited ?? formAsYaml()}
            onChange={(event) => setEdited(event.currentTarget.value)}
          />
        </Panel>
      )}
    </ChangeForm>
  );
}

/** A page that submits a run, from its form or from YAML. */
export function RequestEditor(props: RequestEditorProps): ReactNode {
  const { noun } = props;
  const [editor, setEditor] = useQueryChoice('editor', EDITORS);
  return (
    <Page
      title={`New ${noun}`}
      trail={[[noun === 'sweep' ? 'Sweeps' : 'Experiments', `/${noun}s`]]}
      actions={
        <SegmentedControl
          aria-label="Editor"
          data={[...EDITORS]}
          value={editor}
          onChange={setEditor}
        />
      }
    >
      <Loaded query={useApi('listDatasets', [])} height={400}>
        {(datasets) =>
          datasets.length > 0 ? (
            <Editor {...props} datasets={datasets} editor={editor} />
          ) : (
            <div className="panel">
              <Empty title="There is nothing to train on">
                <Link to="/datasets">Upload a dataset</Link> first.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
