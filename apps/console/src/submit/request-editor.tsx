import type { Client } from '@forewarn/client';
import { InputError, parseYaml, type DatasetSummary } from '@forewarn/contracts';
import { SegmentedControl, Textarea } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { stringify } from 'yaml';
import { refOf } from '../datasets/dataset-field.tsx';
import { useApi } from '../session/queries.ts';
import { ChangeForm } from '../widgets/actions.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded, Notice, Problem } from '../widgets/states.tsx';
import { useQueryChoice, useQueryParam } from '../widgets/url-state.ts';
import { DraftInput, DraftSelect, type DraftProps } from './draft-fields.tsx';
import { keysAt, requestOf } from './draft.ts';

const EDITORS = ['Form', 'YAML'] as const;

interface RequestEditorProps {
  noun: 'experiment' | 'sweep';
  /** The request to begin with. */
  first: object;
  /** The request's keys that have fields, apart from `name` and `dataset`. */
  shownKeys: string[];
  /** The server checks the request. */
  submit(client: Client, request: never): Promise<{ id: string; title: string }>;
  /** More fields beside the name and the dataset. */
  Basics(form: DraftProps): ReactNode;
  Panels(form: DraftProps): ReactNode;
}

type EditorProps = RequestEditorProps & { datasets: DatasetSummary[] };

const trailOf = (noun: string): [string, string][] => [
  [noun === 'sweep' ? 'Sweeps' : 'Experiments', `/${noun}s`],
];

function parseRequest(yaml: string): object {
  const request = parseYaml(yaml, 'The text') ?? {};
  if (typeof request === 'object' && !Array.isArray(request)) return request;
  throw new InputError('The text must hold keys with their values, such as "dataset: shop".');
}

function Fields({
  datasets,
  shownKeys,
  Basics,
  Panels,
  form,
}: EditorProps & { form: DraftProps }): ReactNode {
  const unshown = keysAt(form.draft, []).filter(
    (key) => !['name', 'dataset', ...shownKeys].includes(key),
  );
  return (
    <>
      <Panel title="Basics">
        <div className="field-grid">
          <DraftInput
            {...form}
            path={['name']}
            notation="text"
            label="Name"
            placeholder="Optional"
            maxLength={200}
          />
          <DraftSelect
            {...form}
            path={['dataset']}
            notation="text"
            label="Dataset"
            choices={datasets.map((dataset) => ({
              value: refOf(dataset),
              label:
                refOf(dataset) +
                (dataset.trainable ? '' : ' (the default config cannot train on it)'),
            }))}
          />
          <Basics {...form} />
        </div>
      </Panel>
      <Panels {...form} />
      {unshown.length > 0 && (
        <Notice tone="muted">
          The request also sets {unshown.join(', ')}. Switch to YAML to see or change that.
        </Notice>
      )}
    </>
  );
}

function Editor(props: EditorProps): ReactNode {
  const { noun, first, datasets, submit } = props;
  const navigate = useNavigate();
  const [editor, setEditor] = useQueryChoice('editor', EDITORS);
  const dataset =
    useQueryParam('dataset')[0] ??
    refOf(datasets.find(({ trainable }) => trainable) ?? datasets[0]!);
  const [draft, setDraft] = useState<unknown>({ dataset, ...first });
  const [yaml, setYaml] = useState(() => stringify(requestOf(draft)));
  const [unreadable, setUnreadable] = useState<Error | null>(null);
  const request = (): unknown =>
    editor === 'Form' ? (requestOf(draft) ?? {}) : parseRequest(yaml);

  /** The other editor gets all that this one holds, or else is not opened. */
  function switchTo(other: string): void {
    try {
      if (other === 'Form') setDraft(request());
      else setYaml(stringify(request()));
      setUnreadable(null);
      setEditor(other);
    } catch (error) {
      setUnreadable(error as Error);
    }
  }

  return (
    <Page
      title={`New ${noun}`}
      trail={trailOf(noun)}
      actions={
        <SegmentedControl
          aria-label="Editor"
          data={[...EDITORS]}
          value={editor}
          onChange={switchTo}
        />
      }
    >
      <Problem error={unreadable} />
      <ChangeForm
        submit={`Start the ${noun}`}
        change={async (client) => {
          setUnreadable(null);
          return submit(client, request() as never);
        }}
        outcome={({ id, title }) => (
          <>
            <Link to={`/${noun}s/${id}`}>{title}</Link> has started.
          </>
        )}
        onDone={({ id }) => navigate(`/${noun}s/${id}`)}
      >
        {editor === 'Form' ? (
          <Fields {...props} form={{ draft, onChange: setDraft }} />
        ) : (
          <Panel title="The request" about="In YAML or JSON. The form shows the same request.">
            <Textarea
              aria-label="YAML"
              rows={18}
              resize="vertical"
              spellCheck={false}
              styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
              value={yaml}
              onChange={(event) => setYaml(event.currentTarget.value)}
            />
          </Panel>
        )}
      </ChangeForm>
    </Page>
  );
}

/** A page that submits a run, from its form or from YAML. */
export const RequestEditor = (props: RequestEditorProps): ReactNode => (
  <Loaded query={useApi('listDatasets', [], { refetchInterval: false })} height={400}>
    {(datasets) =>
      datasets.length > 0 ? (
        <Editor {...props} datasets={datasets} />
      ) : (
        <Page title={`New ${props.noun}`} trail={trailOf(props.noun)}>
          <div className="panel">
            <Empty title="There is nothing to train on">
              <Link to="/datasets">Upload a dataset</Link> first.
            </Empty>
          </div>
        </Page>
      )
    }
  </Loaded>
);
