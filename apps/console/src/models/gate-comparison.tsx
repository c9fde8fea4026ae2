import type { Comparison } from '@forewarn/contracts';
import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { FIGURE_LABELS, formatScore } from '../evaluation/figures.ts';
import { formatCount } from '../format.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { asSentence, Notice } from '../widgets/states.tsx';
import { Status } from '../widgets/values.tsx';

export function GateComparison({ comparison }: { comparison: Comparison }): ReactNode {
  const {
    passed,
    refusals,
    candidateVersion,
    productionVersion,
    dataset,
    cases,
    incidents,
    figures,
  } = comparison;
  return (
    <Stack gap="xs">
      <Notice
        tone={passed ? 'ok' : 'critical'}
        title={`The gate ${passed ? 'passed' : 'refused'} v${candidateVersion}`}
      >
        {refusals.map((refusal) => (
          <div key={refusal}>{asSentence(refusal)}</div>
        ))}
        {dataset && (
          <Text size="xs" c="dimmed">
            On {formatCount(cases, 'case')} of {dataset} that neither version trained on, with{' '}
            {formatCount(incidents, 'incident')}.
          </Text>
        )}
      </Notice>
      <DataTable
        name={`comparison-${productionVersion}-${candidateVersion}`}
        rows={cases > 0 ? figures : []}
        rowKey={({ name }) => name}
        columns={[
          { title: 'Figure', cell: ({ name }) => FIGURE_LABELS[name] },
          {
            title: `Production, v${productionVersion}`,
            kind: 'numeric',
            cell: ({ name, production }) => formatScore(name, production),
          },
          {
            title: `Candidate, v${candidateVersion}`,
            kind: 'numeric',
            cell: ({ name, candidate }) => <b>{formatScore(name, candidate)}</b>,
          },
          { title: 'May be worse by', kind: 'numeric', cell: ({ tolerance }) => tolerance },
          { title: 'Verdict', kind: 'numeric', cell: ({ verdict }) => <Status of={verdict} /> },
        ]}
      />
    </Stack>
  );
}
