// Whom one prediction suspects, and why.
import { alarmInWords, kindInWords, valueInWords, type Prediction } from '@forewarn/contracts';
import { Group, Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatFigure, formatShare, formatTime } from '../format.ts';
import { suspectsOf } from '../map/suspicion.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { asSentence, Empty } from '../widgets/states.tsx';
import { Facts, Status } from '../widgets/values.tsx';

const SHOWN = 5;

export function SuspectsPanel({ prediction }: { prediction: Prediction | undefined }): ReactNode {
  const { ranking = [], risk, reason = 'there is no score for this time' } = prediction ?? {};
  return (
    <Panel
      title="Suspects"
      about={
        prediction &&
        `At ${formatTime(prediction.time)}${risk === null ? '' : `, with a risk of ${formatShare(risk)}`}`
      }
      actions={prediction && <Status of={prediction.state} />}
    >
      {ranking.length === 0 && <Empty title="No ranking">{asSentence(reason)}</Empty>}
      <Stack gap={7}>
        {[...suspectsOf(prediction)].slice(0, SHOWN).map(([service, { score, suspicion }]) => (
          <Group key={service} gap="sm" wrap="nowrap">
            <Text size="sm" w="45%" flex="none" truncate title={service}>
              {service}
            </Text>
            <Progress
              aria-label={`Score of ${service}`}
              value={Math.round(100 * suspicion)}
              color="var(--critical)"
              flex={1}
            />
            <Text size="sm" miw={36} flex="none" ta="right">
              {formatFigure(score)}
            </Text>
          </Group>
        ))}
      </Stack>
    </Panel>
  );
}

export function EvidencePanel({ prediction }: { prediction: Prediction | undefined }): ReactNode {
  const { signals = [], path, spread = [] } = prediction?.evidence ?? {};
  const words = prediction && alarmInWords(prediction);
  const story = {
    Forecast: words?.forecast,
    Began: words?.since,
    Release: words?.release,
    Spread: spread.length > 1 && words?.path,
  };
  const route = path
    ? `Call path: ${path.toReversed().join(' → ')}`
    : 'No known calls lead to users';
  return (
    <Panel title="Evidence" about={prediction?.evidence && route}>
      <DataTable
        name="signals"
        rows={signals}
        rowKey={({ service, modality, kind }) => `${service}/${modality}/${kind}`}
        empty={
          <Empty title="Nothing to explain">
            Evidence comes with a warning. Pick a shaded moment in the chart to see its evidence.
          </Empty>
        }
        columns={[
          {
            title: 'Signal',
            kind: 'prose',
            cell: ({ service, modality, kind }) => (
              <>
                {kindInWords(kind)}
                <Text size="xs" c="dimmed">
                  {service}, {modality}
                </Text>
              </>
            ),
          },
          { title: 'Usual', kind: 'numeric', cell: ({ kind, usual }) => valueInWords(kind, usual) },
          {
            title: 'Current',
            kind: 'numeric',
            cell: ({ kind, current }) => <b>{valueInWords(kind, current)}</b>,
          },
          { title: 'Effect', kind: 'numeric', cell: ({ effect }) => formatFigure(effect) },
        ]}
      />
      {Object.values(story).some(Boolean) && <Facts items={story} />}
    </Panel>
  );
}
