import { range } from 'd3-array';
import type { Random } from '../random.ts';
import { DOMAINS, ENTRY_SERVICE, type Outline } from '../system.ts';

const MAX_DEPTH = 8;
/** A caller of many services uses about this many of them for one request. */
const CALLS_PER_REQUEST = 4;

/** Each picks the first caller of service `n`, among those before it. */
const SHAPES: Record<string, (n: number, random: Random) => number> = {
  chain: (n, random) => (random.unit() < 0.85 ? n - 1 : random.integer([0, n - 1])),
  fan: (n, random) => (random.unit() < 0.6 ? 0 : random.integer([0, Math.floor(Math.sqrt(n - 1))])),
  layers: (n) => Math.floor((n - 1) / 3),
  tree: (n, random) => random.integer([0, n - 1]),
};

function callProbability(random: Random): number {
  const draw = random.unit();
  if (draw < 0.15) return random.logBetween([0.002, 0.1]);
  return draw < 0.55 ? 1 : random.between([0.2, 1]);
}

const named = (count: number, role: string): Outline[] =>
  range(count).map((n) => ({
    name: `${DOMAINS[n % DOMAINS.length]}${Math.floor(n / DOMAINS.length) || ''}-${role}`,
    calls: [],
  }));

/** The gateway, the services under it, workers that nobody calls, then databases. */
export function drawTopology(count: number, random: Random): Outline[] {
  const databases = count < 3 ? 0 : Math.round(count * random.between([0, 0.3]));
  const workers = count < 4 ? 0 : Math.round(count * random.between([0, 0.2]));
  const served = count - databases - workers;
  const outline: Outline[] = [
    { name: ENTRY_SERVICE, calls: [] },
    ...named(served - 1, 'api'),
    ...named(workers, 'worker'),
    ...named(databases, 'db'),
  ];
  function connect(caller: number, callee: number, awaited: boolean): void {
    const { calls } = outline[caller]!;
    if (calls.some((call) => call.callee === callee)) return;
    calls.push({ callee, probability: callee === 1 ? 1 : callProbability(random), awaited });
  }

  const firstCaller = random.pick(Object.values(SHAPES));
  const depths = [0];
  for (let n = 1; n < served; n++) {
    const drawn = firstCaller(n, random);
    const caller = depths[drawn]! < MAX_DEPTH ? drawn : 0;
    depths.push(depths[caller]! + 1);
    const awaited = n === 1 || random.unit() > 0.12;
    connect(caller, n, awaited);
    if (random.unit() < 0.25) connect(random.integer([0, caller]), n, awaited);
  }
  for (let n = served + workers; n < count; n++) {
    const callers = random.unit() < 0.5 ? 1 : random.integer([2, 5]);
    for (let left = callers; left > 0; left--) connect(random.integer([1, served - 1]), n, true);
    if (workers > 0 && random.unit() < 0.5)
      connect(random.integer([served, served + workers - 1]), n, true);
  }
  for (const { calls } of outline)
    for (const call of calls) call.probability *= Math.min(1, CALLS_PER_REQUEST / calls.length);
  return outline;
}
