// A trial is judged by its first seed's stored loss curve, and only once every earlier trial has been
// judged at that rung. Training does not wait for that; success does. So the decisions are the same
// whatever the number of workers, the crashes, and the stages that were reused.
import type { Config, EpochReport } from '@forewarn/contracts';
import { rungsBefore, survivesRung, type Halving } from '@forewarn/search';
import type { Queries, Row } from '@forewarn/store';
import { stopExperiments } from '../experiments.ts';
import { logSweep } from '../logs.ts';
import { reschedule, UNFINISHED } from '../schedule.ts';

const AWAITING_RUNGS = { ...UNFINISHED, awaitsRungs: true, held: false };

/** Whether a sweep is waiting for the job's epochs. */
export async function isAwaitedByRung(db: Queries, jobId: string): Promise<boolean> {
  return (await db.claim.count({ where: { jobId, experiment: AWAITING_RUNGS } })) > 0;
}

async function decide(
  tx: Queries,
  halving: Halving,
  rung: Omit<Row.Rung, 'survived'>,
): Promise<boolean> {
  const { sweepId, trialNumber: trial, epoch, loss } = rung;
  const earlier = await tx.rung.findMany({ where: { sweepId, epoch, trialNumber: { lt: trial } } });
  const survived = survivesRung(
    loss,
    earlier.map((other) => other.loss),
    halving,
  );
  await tx.rung.createMany({ data: { ...rung, survived } });
  await logSweep(tx, sweepId, {
    type: 'trial',
    message: `trial ${trial} ${survived ? 'goes on' : 'stops'} after epoch ${epoch}, with validation loss ${loss.toPrecision(4)}`,
    data: { trial, epoch, validationLoss: loss, survived },
  });
  return survived;
}

/** Judges a run at the rungs it has reached below `limit`. Returns the one it waits at, if any. */
async function judge(
  tx: Queries,
  halving: Halving,
  run: Row.Experiment,
  limit: number,
): Promise<number | undefined> {
  const trial = { sweepId: run.sweepId!, trialNumber: run.trialNumber! };
  // Under cross-validation these are the first fold's epochs.
  const rungs = rungsBefore((run.config as Config).training.epochs, halving);
  const decided = await tx.rung.findMany({ where: trial });
  const train = await tx.job.findFirstOrThrow({
    where: { stage: 'train', claims: { some: { experimentId: run.id } } },
    select: { status: true, logs: { where: { epoch: { in: rungs } } } },
  });
  for (const epoch of rungs.filter((rung) => !decided.some((made) => made.epoch === rung))) {
    const report = train.logs.find((entry) => entry.epoch === epoch)?.data as
      EpochReport | undefined;
    if (epoch >= limit || (!report && train.status !== 'succeeded')) return epoch;
    const loss = report?.validationLoss ?? null;
    if (loss === null || (await decide(tx, halving, { ...trial, epoch, loss }))) continue;
    await reschedule(tx, () => stopExperiments(tx, trial, 'pruned'));
    return undefined;
  }
  await reschedule(tx, () =>
    tx.experiment.updateMany({ where: { id: run.id }, data: { awaitsRungs: false } }),
  );
  return undefined;
}

/** Makes every decision that the loss curves so far allow. */
export async function judgeTrials(tx: Queries, sweepId: string, halving: Halving): Promise<void> {
  const runs = await tx.experiment.findMany({
    where: { sweepId, ...AWAITING_RUNGS },
    orderBy: { trialNumber: 'asc' },
  });
  let limit = Infinity;
  for (const run of runs) limit = Math.min(limit, (await judge(tx, halving, run, limit)) ?? limit);
}
