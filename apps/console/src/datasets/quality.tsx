// What was read from a dataset's files, and what was passed over.
import type { DatasetReport } from '@forewarn/contracts';
import { sort } from 'd3-array';
import type { ReactNode } from 'react';
import { formatCount, formatDuration, formatNumber, formatShare } from '../format.ts';
import { Columns } from '../widgets/columns.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { asSentence, Empty } from '../widgets/states.tsx';
import { Facts } from '../widgets/values.tsx';

const ENTRY_SOURCES = {
  config: 'as stated',
  graph: 'from the calls',
  name: 'by its name',
  none: '',
};

export function Quality({ report }: { report: DatasetReport }): ReactNode {
  const { entry, stepSeconds, kinds, dependencies, tracedCalls, skipped, notes, coverage } = report;
  const findings = [
    ...skipped.map(({ case: name, reason }) => ({ text: `Skipped: ${reason}`, cases: [name] })),
    ...notes,
  ];
  return (
    <>
      <Columns>
        <Panel title="What was read">
          <Facts
            items={{
              'Entry service': entry.services.length
                ? `${entry.services.join(', ')} (${ENTRY_SOURCES[entry.from]})`
                : 'None found. Name it in labels.entryService',
              Step: stepSeconds && formatDuration(stepSeconds),
              Signals: kinds.join(', '),
              'Known calls': dependencies,
              'Calls in traces': tracedCalls.length,
            }}
          />
        </Panel>
        <Panel title="Skipped and noted">
          <DataTable
            name="notes"
            rows={findings}
            rowKey={({ text, cases }) => `${text}${cases[0]}`}
            pageRows={4}
            empty={<Empty title="Nothing was skipped" />}
            columns={[
              { title: 'Finding', kind: 'prose', cell: ({ text }) => asSentence(text) },
              {
                title: 'In',
                kind: 'prose',
                cell: ({ cases }) =>
                  cases.length > 1 ? formatCount(cases.length, 'case') : cases[0],
              },
            ]}
          />
        </Panel>
      </Columns>
      <Panel
        title="Coverage"
        about="How much of the recorded time each service reports in, least first"
      >
        <DataTable
          name="coverage"
          rows={sort(coverage, ({ share }) => share)}
          rowKey={({ service, modality }) => `${service}/${modality}`}
          pageRows={8}
          columns={[
            { title: 'Service', kind: 'prose', value: ({ service }) => service },
            { title: 'Telemetry', value: ({ modality }) => modality },
            {
              title: 'Covered',
              kind: 'numeric',
              value: ({ share }) => share,
              cell: ({ share }) => formatShare(share),
            },
            { title: 'Gaps', kind: 'numeric', value: ({ gaps }) => gaps },
            {
              title: 'Longest gap',
              kind: 'numeric',
              value: (row) => row.longestGapSeconds,
              cell: (row) => (row.gaps ? formatDuration(row.longestGapSeconds) : null),
            },
            {
              title: 'Records',
              kind: 'numeric',
              value: ({ records }) => records,
              cell: ({ records }) => formatNumber(records),
            },
            { title: 'Unusable', kind: 'numeric', value: (row) => row.skipped },
          ]}
        />
      </Panel>
    </>
  );
}
