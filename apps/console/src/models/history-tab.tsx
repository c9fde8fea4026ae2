import type { RegisteredModel } from '@forewarn/contracts';
import { Group, Stack, Text, Timeline } from '@mantine/core';
import { HistoryIcon, RocketIcon } from '@primer/octicons-react';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import { formatTime } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { Status } from '../widgets/values.tsx';
import { GateComparison } from './gate-comparison.tsx';
import { describeChange } from './seen-production.tsx';

export const HistoryTab = (): ReactNode => (
  <Panel title="Promotions and rollbacks" about="Newest first. Nothing here can be changed.">
    <Loaded query={useApi('listHistory', [useOutletContext<RegisteredModel>().name])}>
      {(history) =>
        history.length === 0 ? (
          <Empty title="No version has been promoted" />
        ) : (
          <Timeline active={0} bulletSize={26} lineWidth={2} maw={820} mt="xs">
            {history.map((change, i) => (
              <Timeline.Item
                key={history.length - i}
                bullet={
                  change.action === 'promote' ? <RocketIcon size={14} /> : <HistoryIcon size={14} />
                }
              >
                <Stack gap={6}>
                  <Group gap="xs">
                    <Text size="sm" fw={600}>
                      {describeChange(change)}
                    </Text>
                    {change.forced && <Status of="forced" />}
                    <Text size="sm" c="dimmed">
                      by {change.actor} at {formatTime(change.at)}
                    </Text>
                  </Group>
                  {change.reason && <Text size="sm">{change.reason}</Text>}
                  {change.comparison && <GateComparison comparison={change.comparison} />}
                </Stack>
              </Timeline.Item>
            ))}
          </Timeline>
        )
      }
    </Loaded>
  </Panel>
);
