import { ConflictError } from '@forewarn/contracts';
import type { Prisma, Queries } from '@forewarn/store';
import { lockMonitor } from '../monitors.ts';
import { parseMonitorState } from '../scoring/monitor-state.ts';
import type { Retirement } from './services.ts';

/** Asks the monitor's scorer, which owns its state, to stop missing a service until that reports again. */
export async function retireService(tx: Queries, name: string, service: string): Promise<void> {
  await lockMonitor(tx, name);
  const row = await tx.monitor.findUniqueOrThrow({ where: { name } });
  const { watched, retired } = parseMonitorState(row.progress).health.services;
  if (retired.includes(service)) return;
  const missing = new Map(watched.flatMap((each) => (each.isMissing ? [[each.name, each]] : [])));
  if (!missing.has(service))
    throw new ConflictError(
      `monitor "${name}" is not missing a service "${service}". See "forewarn monitor show ${name}".`,
    );
  // The scorer has dealt with those that are not missing any more.
  const waiting = (row.retirements as Retirement[]).filter(
    (request) => request.service !== service && missing.has(request.service),
  );
  const retirements = [...waiting, { service, seconds: missing.get(service)!.heardSeconds }];
  await tx.monitor.update({
    where: { name },
    data: { retirements: retirements as Prisma.InputJsonArray },
  });
}
