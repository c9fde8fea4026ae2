import type { Queries } from '@forewarn/store';

/** How much work there is, and in what state. */
export interface WorkCounts {
  experiments: { status: string; count: number }[];
  sweeps: { status: string; count: number }[];
  /** Only those that have not ended. */
  jobs: { status: string; count: number }[];
  workers: number;
}

const counted = (groups: { status: string; _count: number }[]): WorkCounts['jobs'] =>
  groups.map(({ status, _count }) => ({ status, count: _count }));

export async function countWork(db: Queries): Promise<WorkCounts> {
  const experiments = await db.experiment.groupBy({ by: 'status', _count: true });
  const sweeps = await db.sweep.groupBy({ by: 'status', _count: true });
  const jobs = await db.job.groupBy({
    by: 'status',
    _count: true,
    where: { status: { in: ['waiting', 'queued', 'running'] } },
  });
  return {
    experiments: counted(experiments),
    sweeps: counted(sweeps),
    jobs: counted(jobs),
    workers: await db.worker.count(),
  };
}
