import { repeat } from '@forewarn/orchestration';
import type { Database } from '@forewarn/store';
import { Thread } from '@forewarn/threads';
import { AlertBook } from '../alerts/alert-book.ts';
import { findMonitor } from '../monitors.ts';
import { releaseLeases, renewLeases, takeLease, underLease, type Lease } from './lease.ts';
import type { default as monitorThread, MonitorTask, ScoringSettings } from './monitor-thread.ts';

const INTERVAL_MS = 1000;
const STUCK_MS = 300_000;

/** Raises the alert that the scorer itself cannot. Its successor resolves it with its first commit. */
async function reportCrash(
  db: Database,
  lease: Lease,
  publicUrl: string,
  error: Error,
): Promise<void> {
  const message = `its scorer stopped: ${error.message.trim().split('\n').at(-1)}`;
  await underLease(db, lease, {}, async (tx) => {
    const { settings } = await findMonitor(tx, lease.monitor);
    const alerts = await AlertBook.open(tx, lease.monitor, publicUrl);
    alerts.labels = settings.labels;
    // What is muted stays so, until a scorer can tell whether it has outlasted its window.
    alerts.isMuted = ({ kind }) => kind !== 'scoring';
    alerts.fire({ kind: 'scoring' }, message);
    alerts.remind();
    await alerts.commit(tx);
  });
}

/** Takes monitors that nobody holds, one a second so that workers share them, and scores each. */
export function startScoring(
  db: Database,
  holder: string,
  settings: ScoringSettings,
  onError: (error: Error) => void,
): { close(): Promise<void> } {
  const held = new Map<Lease, { stop: AbortController; ended: Promise<void> }>();
  let closing = false;

  async function score(lease: Lease, stop: AbortController): Promise<void> {
    const watchdog = setTimeout(() => stop.abort(new Error('it was stuck')), STUCK_MS);
    try {
      const task: MonitorTask = { ...settings, lease };
      const onEvent = (): void => void watchdog.refresh();
      const thread = new Thread<typeof monitorThread>('monitor-thread');
      await thread.call('score', task, { signal: stop.signal, onEvent });
    } catch (error) {
      if (closing) return;
      onError(error as Error);
      await reportCrash(db, lease, settings.publicUrl, error as Error).catch(onError);
    } finally {
      // The lease then runs out, which spaces the attempts of a scorer that keeps failing.
      clearTimeout(watchdog);
      held.delete(lease);
    }
  }

  const rounds = repeat(INTERVAL_MS, onError, async () => {
    if (held.size > 0) await renewLeases(db, [...held.keys()]);
    const lease = await takeLease(db, holder);
    if (!lease || closing) return;
    const stop = new AbortController();
    held.set(lease, { stop, ended: score(lease, stop) });
  });

  return {
    async close() {
      closing = true;
      await rounds.close();
      for (const { stop } of held.values()) stop.abort();
      await Promise.all([...held.values()].map(({ ended }) => ended));
      await releaseLeases(db, holder).catch(onError);
    },
  };
}
