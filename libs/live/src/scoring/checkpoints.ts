// The table of checkpoints. A role keeps several, since late telemetry undoes those made after its time.
import type { Queries, Row } from '@forewarn/store';
import { dateOf } from '../steps.ts';

type Owner = Pick<Row.Checkpoint, 'monitorName' | 'role'>;

/** Of those that no late telemetry can undo, only the latest is kept. */
export async function saveCheckpoints(
  tx: Queries,
  owner: Owner,
  checkpoints: Pick<Row.Checkpoint, 'identity' | 'time' | 'content'>[],
  settledSeconds: number,
): Promise<void> {
  const { identity } = checkpoints[0]!;
  const replaced = [
    { identity: { not: identity } },
    { time: { in: checkpoints.map((c) => c.time) } },
  ];
  await tx.checkpoint.deleteMany({ where: { ...owner, OR: replaced } });
  await tx.checkpoint.createMany({
    data: checkpoints.map((c) => ({ ...owner, ...c })),
    skipDuplicates: true,
  });
  const settled = await tx.checkpoint.findFirst({
    where: { ...owner, time: { lte: dateOf(settledSeconds) } },
    orderBy: { time: 'desc' },
    select: { time: true },
  });
  if (settled) await tx.checkpoint.deleteMany({ where: { ...owner, time: { lt: settled.time } } });
}

/** Drops those that were made from a step that is being amended. */
export async function dropCheckpointsFrom(
  tx: Queries,
  monitorName: string,
  time: Date,
): Promise<void> {
  await tx.checkpoint.deleteMany({ where: { monitorName, time: { gte: time } } });
}
