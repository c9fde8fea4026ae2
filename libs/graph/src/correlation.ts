import type { Edge } from '@forewarn/contracts';
import { mean } from 'd3-array';

/** Each service's activity in one window. */
export type Activity = ReadonlyMap<string, number>;

const NEGLIGIBLE_WEIGHT = 1e-6;
/** The dot products that `dots` works out together. */
const BLOCK = 4;

/**
 * LTFP's Eq. 8: each service attends to the `topK` others whose activity correlates most with its
 * own, or with `maxLag`, whose activity up to that many windows earlier does. A null among `windows`
 * is a break in time, which no lag reaches across.
 */
export function correlationEdges(
  windows: Iterable<Activity | null>,
  topK: number,
  maxLag: number = 0,
): Edge[] {
  const series = new Map<string, number[]>();
  /** For each window, how many came before it without a break. */
  const preceding: number[] = [];
  let unbroken = 0;
  for (const activity of windows) {
    for (const [service, value] of activity ?? []) {
      if (!series.has(service)) series.set(service, []);
      series.get(service)![preceding.length] = value;
    }
    if (activity) preceding.push(unbroken++);
    else unbroken = 0;
  }
  const services = [...series.keys()].toSorted();
  const unitsAt = (positions: number[]): Float64Array[] =>
    services
      .map((service) => series.get(service)!)
      .map((u) => unitVector(positions.map((i) => u[i])));
  // [to][from]
  const strengths = services.map(() => new Float64Array(services.length));

  for (let lag = 0; lag <= maxLag; lag++) {
    const positions = [...preceding.keys()].filter((i) => preceding[i]! >= lag);
    const later = unitsAt(positions);
    const earlier = lag ? unitsAt(positions.map((i) => i - lag)) : later;
    later.forEach((unit, to) => {
      // With no lag the matrix is symmetric, so half of it is enough.
      const others = lag ? services.length : to;
      for (let first = 0; first < others; first += BLOCK)
        dots(unit, earlier, first).forEach((correlation, k) => {
          const from = first + k;
          if (from >= others || from === to) return;
          const strength = Math.max(strengths[to]![from]!, Math.min(1, Math.abs(correlation)));
          strengths[to]![from] = strength;
          if (!lag) strengths[from]![to] = strength;
        });
    });
  }

  return services.flatMap((to, i) =>
    services
      .map((from, j): Edge => ({ from, to, weight: strengths[i]![j]!, source: 'correlation' }))
      .filter(({ weight }) => weight > NEGLIGIBLE_WEIGHT)
      // The sort is stable, so a tie goes to the first name.
      .toSorted((a, b) => b.weight - a.weight)
      .slice(0, topK),
  );
}

/** Centred and scaled so that a dot product is a Pearson correlation. Missing or constant is zero. */
function unitVector(values: (number | undefined)[]): Float64Array {
  const centre = mean(values) ?? 0;
  const unit = new Float64Array(values.length);
  let squares = 0;
  for (let i = 0; i < unit.length; i++) {
    unit[i] = (values[i] ?? centre) - centre;
    squares += unit[i]! * unit[i]!;
  }
  const norm = Math.sqrt(squares);
  if (norm <= 1e-9) return unit.fill(0);
  for (let i = 0; i < unit.length; i++) unit[i]! /= norm;
  return unit;
}

/** The pairs of services are the one quadratic cost, and four sums at once hide each other's latency. */
function dots(x: Float64Array, others: Float64Array[], first: number): number[] {
  const a = others[first]!;
  const b = others[first + 1] ?? a;
  const c = others[first + 2] ?? a;
  const d = others[first + 3] ?? a;
  let xa = 0;
  let xb = 0;
  let xc = 0;
  let xd = 0;
  for (let i = 0; i < x.length; i++) {
    const value = x[i]!;
    xa += value * a[i]!;
    xb += value * b[i]!;
    xc += value * c[i]!;
    xd += value * d[i]!;
  }
  return [xa, xb, xc, xd];
}
