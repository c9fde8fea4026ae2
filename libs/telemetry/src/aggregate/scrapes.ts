// A query with a step below the scrape interval repeats each sample, so a steady counter seems to
// stand still and then jump. The repeats are told by how evenly the busiest counter moves.
import { greatest, mean, pairs } from 'd3-array';
import { usualGap, type Samples } from './samples.ts';

const USUAL_SCRAPE_SECONDS = [5, 10, 15, 20, 30, 45, 60, 120];
const MIN_CHANGES = 6;

const changeTimes = ({ times, values }: Samples): Float64Array =>
  times.filter((_, i) => Math.abs(values[i]! - values[i - 1]!) > 0);

/** The interval at which a service's counters were scraped, if their samples come more often than that. */
export function slowerScrapeSeconds(counters: Samples[]): number | undefined {
  const all = counters.map((samples) => ({ samples, changes: changeTimes(samples) }));
  const busiest = greatest(all, ({ changes }) => changes.length);
  if (!busiest || busiest.changes.length < MIN_CHANGES) return undefined;
  const stepSeconds = usualGap(busiest.samples.times)!;
  const gaps = pairs(busiest.changes, (a, b) => b - a);
  return USUAL_SCRAPE_SECONDS.find((seconds) => {
    const even = gaps.filter((gap) => Math.abs(gap - seconds) < stepSeconds);
    const isEven = even.length >= 0.9 * gaps.length && Math.abs(mean(even)! / seconds - 1) < 0.05;
    return seconds > 1.05 * stepSeconds && isEven;
  });
}

/** Makes rates between samples rates between scrapes. A repeated sample repeats its rate. */
export function heldBetweenScrapes({ times, values }: Samples, scrapeSeconds: number): Samples {
  let [changedSeconds, rate] = [times[0]!, NaN];
  const held = values.map((plain, i) => {
    if (plain > 0) {
      const gapSeconds = times[i]! - times[i - 1]!;
      [changedSeconds, rate] = [times[i]!, plain * Math.min(1, gapSeconds / scrapeSeconds)];
    }
    return Number.isNaN(plain) || times[i]! - changedSeconds >= scrapeSeconds ? plain : rate;
  });
  return { times, values: held };
}
