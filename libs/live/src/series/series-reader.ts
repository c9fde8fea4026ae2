import { InputError, type RecordedSeries, type SeriesQuery } from '@forewarn/contracts';
import type { Queries } from '@forewarn/store';
import { Thread } from '@forewarn/threads';
import { findMonitor } from '../monitors.ts';
import { dateOf, sampleSteps } from '../steps.ts';
import type seriesThread from './series-thread.ts';

const MAX_STEPS = 240;
/** A step is numbered by a 32-bit integer, which at a step of a second lasts until 2038. */
const LATEST_SECONDS = 2 ** 31 - 1;

/** Reads one service's series from a monitor's recording, for charts. */
export class SeriesReader {
  readonly #thread = new Thread<typeof seriesThread>('series-thread', { idleMs: 60_000 });

  constructor(private readonly db: Queries) {}

  async read(monitor: string, { service, from, to }: SeriesQuery): Promise<RecordedSeries> {
    const [fromSeconds, toSeconds] = [Date.parse(from) / 1000, Date.parse(to) / 1000];
    if (fromSeconds < 0 || fromSeconds >= toSeconds || toSeconds > LATEST_SECONDS)
      throw new InputError('give a "from" that is before "to", both between 1970 and 2038.');
    if ((await findMonitor(this.db, monitor)).clearingSince) return { times: [], series: [] };
    const everySeconds = Math.ceil((toSeconds - fromSeconds + 1) / MAX_STEPS);
    const packed: Uint8Array[] = [];
    for await (const step of sampleSteps(this.db, monitor, fromSeconds, toSeconds, everySeconds))
      packed.push(step.content);

    const steps = await this.#thread.call('pick', { steps: packed, service });
    const series = new Map<string, RecordedSeries['series'][number]>();
    for (const [row, { values }] of steps.entries())
      for (const [, modality, kind, value] of values) {
        const key = `${modality}/${kind}`;
        if (!series.has(key)) series.set(key, { modality, kind, values: steps.map(() => null) });
        series.get(key)!.values[row] = value;
      }
    const times = steps.map(({ timeSeconds }) => dateOf(timeSeconds).toISOString());
    return { times, series: [...series.values()] };
  }
}
