import type { BacktestRequest, Progress } from '@forewarn/contracts';
import { Button, Group, NativeSelect, Progress as Bar, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState, type FormEvent, type ReactNode } from 'react';
import { formatTime } from '../format.ts';
import { api } from '../session/session.ts';
import { AlarmFields, alarmSettingsIn, type AlarmSettings } from '../settings/alarm-fields.tsx';
import { Panel } from '../widgets/page.tsx';
import { Problem } from '../widgets/states.tsx';
import { BacktestOutcome } from './backtest-result.tsx';
import type { Connection } from './source-fields.tsx';

const DAYS = {
  1: 'The last day',
  3: 'The last 3 days',
  7: 'The last week',
  14: 'The last 2 weeks',
};

interface BacktestPanelProps {
  source: Connection;
  entryServices: string[];
  /** Told the settings whenever they are edited. */
  onSettings(settings: AlarmSettings): void;
}

const fieldsOf = ({ currentTarget }: FormEvent<HTMLFormElement>): Record<string, string> =>
  Object.fromEntries(new FormData(currentTarget)) as Record<string, string>;

/** A backtest changes nothing and is kept nowhere, so it stops when its page is left. */
export function BacktestPanel({
  source,
  entryServices,
  onSettings,
}: BacktestPanelProps): ReactNode {
  const [progress, setProgress] = useState<Progress>();
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);
  const { mutate, reset, data, error, isPending } = useMutation({
    mutationFn(request: BacktestRequest) {
      setProgress(undefined);
      running.current = new AbortController();
      return api({ signal: running.current.signal }).backtest(request, setProgress);
    },
  });
  function stop(): void {
    reset();
    running.current?.abort();
  }
  return (
    <>
      <Panel
        title="Backtest"
        about="See what Forewarn would have said, before it pages anyone. The monitor gets these settings too."
      >
        <form
          onChange={(event) => onSettings(alarmSettingsIn(fieldsOf(event)))}
          onSubmit={(event) => {
            event.preventDefault();
            const fields = fieldsOf(event);
            if (!isPending)
              mutate({ source, seconds: 86_400 * Number(fields.days), ...alarmSettingsIn(fields) });
          }}
        >
          <Stack>
            <AlarmFields given={undefined} inferred={entryServices} />
            {isPending && (
              <div>
                <Bar
                  aria-label="Progress of the backtest"
                  value={progress ? (100 * progress.done) / progress.total : 0}
                />
                <Text size="xs" c="dimmed" mt={4}>
                  {progress ? `At ${formatTime(progress.message)}.` : 'Starting.'} It stops if you
                  leave this page.
                </Text>
              </div>
            )}
            <Problem error={error} />
            <Group justify="flex-end" gap="xs">
              <NativeSelect
                name="days"
                aria-label="Period"
                defaultValue={7}
                data={Object.entries(DAYS).map(([value, label]) => ({ value, label }))}
              />
              {isPending && (
                <Button variant="default" onClick={stop}>
                  Stop
                </Button>
              )}
              <Button type="submit" loading={isPending}>
                Run the backtest
              </Button>
            </Group>
          </Stack>
        </form>
      </Panel>
      {data && <BacktestOutcome result={data} />}
    </>
  );
}
