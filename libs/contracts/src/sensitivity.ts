// What it takes to make a model warn, as measured with faults that were planted in healthy time.
import { z } from 'zod';
import { PLANTED_KINDS, type PlantedKind } from './gate-replay.ts';

export const sensitivitySchema = z.array(
  z.object({
    kind: z.enum(PLANTED_KINDS),
    plantings: z.int().describe('The places that were tried, each a service and a time.'),
    warnsAt: z
      .number()
      .nullable()
      .describe(
        'The least size that is warned of in at least half of them: times the usual value or, for errors, the share of requests that fail. Null if not even the largest is.',
      ),
    largest: z.number().describe('The largest size that was tried.'),
  }),
);
/** It has no entry for a kind of fault that could not be planted. */
export type Sensitivity = z.output<typeof sensitivitySchema>;

function describeSize(kind: PlantedKind, size: number): string {
  if (kind === 'errors') return `${Number((100 * size).toPrecision(2))}% errors`;
  return `${size} times the usual ${kind === 'latency' ? kind : 'use of a resource'}`;
}

const eitherOf = (parts: string[]): string =>
  parts.length > 1 ? `${parts.slice(0, -1).join(', ')}, or ${parts.at(-1)}` : parts.join('');

/** As in "It warns at about 1.8 times the usual latency, or 2% errors." */
export function describeSensitivity(sensitivity: Sensitivity): string {
  if (sensitivity.length === 0)
    return 'What it takes to warn is not measured: no validation case has a healthy stretch that is long and quiet enough to plant a fault in.';
  const heard = sensitivity.flatMap((s) =>
    s.warnsAt === null ? [] : describeSize(s.kind, s.warnsAt),
  );
  const unheard = sensitivity.flatMap((s) =>
    s.warnsAt === null ? describeSize(s.kind, s.largest) : [],
  );
  return [
    ...(heard.length ? [`It warns at about ${eitherOf(heard)}.`] : []),
    ...(unheard.length ? [`It does not warn even at ${eitherOf(unheard)}.`] : []),
  ].join(' ');
}
