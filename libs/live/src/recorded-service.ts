import { InputError } from '@forewarn/contracts';
import type { Queries } from '@forewarn/store';
import { listSome } from '@forewarn/telemetry';
import { readSteps } from './recording/read-steps.ts';

const NEAR_SECONDS = 300;

/** Refuses a service that has no telemetry near that time, unless none has. */
export async function checkRecorded(
  db: Queries,
  monitor: string,
  service: string,
  at: number,
): Promise<void> {
  const seen = new Set<string>();
  for await (const { values } of readSteps(db, monitor, at - NEAR_SECONDS, at + NEAR_SECONDS)) {
    for (const [name] of values) seen.add(name);
    if (seen.has(service)) return;
  }
  if (seen.size > 0)
    throw new InputError(
      `monitor "${monitor}" recorded no service "${service}" at that time. It has ${listSome([...seen].toSorted())}.`,
    );
}
