// Requests to take the present for normal. Each is tied to a step, so that it holds whenever that is read again.
import type { Queries } from '@forewarn/store';
import { lockMonitor } from '../monitors.ts';
import { dateOf, secondsOf } from '../steps.ts';

export interface Acceptance {
  /** The end of the first step after it. */
  stepSeconds: number;
  /** None stands for all. */
  services: string[];
}

export const covers = ({ services }: Pick<Acceptance, 'services'>, service: string): boolean =>
  services.length === 0 || services.includes(service);

/** Asks the monitor's scorer, which applies it before the next step. */
export async function acceptAsNormal(
  tx: Queries,
  monitorName: string,
  services: string[],
  createdBy: string,
): Promise<void> {
  await lockMonitor(tx, monitorName);
  await tx.acceptance.create({ data: { monitorName, services, createdBy } });
}

export async function acceptancesAfter(
  db: Queries,
  monitorName: string,
  afterSeconds: number,
): Promise<Acceptance[]> {
  const stepTime = { gt: dateOf(Math.max(0, afterSeconds)) };
  const rows = await db.acceptance.findMany({ where: { monitorName, stepTime } });
  return rows.map((row) => ({ stepSeconds: secondsOf(row.stepTime!), services: row.services }));
}
