import type { Score } from '@forewarn/contracts';
import type { Queries, Row } from '@forewarn/store';
import type { StoredSettings } from './monitors.ts';
import type { MonitorState } from './scoring/monitor-state.ts';

/** A score speaks for the present for this long, or for two steps. */
const FRESH_SECONDS = 30;

const secondsAgo = (time: Date | string): number => (Date.now() - +new Date(time)) / 1000;

/**
 * Why the latest score says nothing of the present, if that is so. OTLP may be a replay of any day, so
 * its age is measured on the server's clock.
 */
export async function findStaleness(
  db: Queries,
  monitor: Pick<Row.Monitor, 'name' | 'settings' | 'closedUntil'>,
  { intake, health }: MonitorState,
  score: Score,
): Promise<string | undefined> {
  const { source, latenessSeconds, silenceSeconds } = monitor.settings as StoredSettings;
  const freshSeconds = Math.max(FRESH_SECONDS, 2 * (intake.stepSeconds ?? 0));
  const waiting = await db.telemetryBatch.findFirst({
    where: { monitorName: monitor.name, neededSeconds: null },
    orderBy: { seq: 'asc' },
    select: { receivedAt: true },
  });
  const behindSeconds = waiting ? secondsAgo(waiting.receivedAt) : 0;
  if (behindSeconds > freshSeconds) return `scoring is ${Math.round(behindSeconds)} s behind`;

  // Steps that closed with no decision due do not age the score.
  const strideSeconds = Math.max(0, secondsAgo(score.time) - secondsAgo(monitor.closedUntil!));
  const ageSeconds =
    source.kind === 'otlp' ? secondsAgo(score.closedAt) : secondsAgo(score.time) - latenessSeconds;
  if (ageSeconds - strideSeconds > Math.max(freshSeconds, silenceSeconds))
    return secondsAgo(score.closedAt) <= freshSeconds
      ? `it is reading history, and has reached ${score.time}`
      : `its latest score is ${Math.round(ageSeconds)} s old`;

  // Senders may pause between batches, but after a restart nothing shows that they are still there.
  const { heardSeconds = 0 } = intake;
  if (heardSeconds < health.startedSeconds && Date.now() / 1000 - heardSeconds > freshSeconds)
    return 'no telemetry has come since its scorer started';
  return undefined;
}
