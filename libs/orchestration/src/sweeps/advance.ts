// A sweep has no process of its own. Whichever process sees it next takes the next step, in one
// transaction, from what the database holds.
import type { Database, Queries, Row } from '@forewarn/store';
import { logSweep } from '../logs.ts';
import type { Pipeline } from '../plan.ts';
import { reschedule, lockSchedule, UNFINISHED } from '../schedule.ts';
import { judgeTrials } from './early-stopping.ts';
import { settingsOf } from './settings.ts';
import { summaryOf } from './summary.ts';
import { addTrial, updateTrials } from './trials.ts';

/** Trials whose stages were all done before end at once, and could keep a caller busy for long. */
const ADVANCE_BUDGET_MS = 1000;

/** Lets held experiments into the free places, adding trials as needed. True if it let any in. */
async function fillPlaces(tx: Queries, pipeline: Pipeline, sweep: Row.Sweep): Promise<boolean> {
  const ours = { sweepId: sweep.id, ...UNFINISHED };
  const taken = await tx.experiment.count({ where: { ...ours, held: false } });
  const free = settingsOf(sweep).maxConcurrent - taken;
  if (free <= 0) return false;

  // A trial's other seeds wait until its first has passed every rung.
  const cleared = { experiments: { none: { ...ours, awaitsRungs: true } } };
  const findReady = (): Promise<{ id: string }[]> =>
    tx.experiment.findMany({
      where: { ...ours, held: true, OR: [{ awaitsRungs: true }, { trial: cleared }] },
      orderBy: { seq: 'asc' },
      take: free,
      select: { id: true },
    });
  let ready = await findReady();
  while (ready.length < free && (await addTrial(tx, pipeline, sweep))) ready = await findReady();
  if (ready.length === 0) return false;
  const where = { id: { in: ready.map(({ id }) => id) } };
  await reschedule(tx, () => tx.experiment.updateMany({ where, data: { held: false } }));
  return true;
}

/** Stores the sweep's summary, and ends it if it has no unfinished trial. */
export async function updateSweep(tx: Queries, sweep: Row.Sweep, cancel = false): Promise<void> {
  const summary = await summaryOf(tx, sweep);
  const { queued, running, succeeded } = summary.counts;
  await tx.sweep.updateMany({ where: { id: sweep.id }, data: { summary } });
  if (queued + running > 0) return;
  const status = cancel ? 'cancelled' : succeeded > 0 ? 'succeeded' : 'failed';
  const { count } = await tx.sweep.updateMany({
    where: { id: sweep.id, status: 'running' },
    data: { status, finishedAt: new Date() },
  });
  if (count) await logSweep(tx, sweep.id, { type: 'sweep', message: status, data: { status } });
}

/** Takes a sweep one step on. True if it let experiments in, so that another step may follow. */
export async function advanceSweep(tx: Queries, pipeline: Pipeline, id: string): Promise<boolean> {
  await lockSchedule(tx);
  const sweep = await tx.sweep.findFirst({ where: { id, status: 'running' } });
  if (!sweep) return false;
  const { earlyStopping } = settingsOf(sweep);
  if (earlyStopping) await judgeTrials(tx, id, earlyStopping);
  const updated = await updateTrials(tx, sweep);
  const filled = await fillPlaces(tx, pipeline, sweep);
  if (updated || filled) await updateSweep(tx, sweep);
  return filled;
}

/** Takes every running sweep as far as it can go. Dispatch afterwards. */
export async function advanceSweeps(
  db: Database,
  pipeline: Pipeline,
  budgetMs: number = ADVANCE_BUDGET_MS,
): Promise<void> {
  const deadline = Date.now() + budgetMs;
  const sweeps = await db.sweep.findMany({ where: { status: 'running' }, select: { id: true } });
  for (const { id } of sweeps)
    while (
      (await db.$transaction((tx) => advanceSweep(tx, pipeline, id))) &&
      Date.now() < deadline
    );
}
