import { range, sum } from 'd3-array';
import { randomStream, type Random } from './random.ts';

export const ENTRY_SERVICE = 'gateway';
/** Requests per second at the gateway when the load is 1. */
export const NOMINAL_REQUESTS_PER_SECOND = 120;
export const SHOP_SERVICES = 8;

export interface Call {
  /** Index into the system. */
  callee: number;
  /** The share of the caller's requests that make this call. */
  probability: number;
  /** False for fire and forget: the callee's latency and errors do not reach the caller. */
  awaited: boolean;
}

export interface Service {
  name: string;
  database: boolean;
  calls: Call[];
  /** Requests served here for each request at the gateway. */
  visits: number;
  /** Mean time of a request's own work, with no queue and no calls. */
  workSeconds: number;
  /** When the load is 1. */
  utilisation: number;
  memoryBytes: number;
  backgroundErrorRatio: number;
}

/** Callers come before their callees, so the gateway is first. */
export type System = readonly Service[];

export type Outline = Pick<Service, 'name' | 'calls'>;

const call = (callee: number, probability: number, awaited = true): Call => ({
  callee,
  probability,
  awaited,
});

const SHOP: Outline[] = [
  { name: ENTRY_SERVICE, calls: [call(1, 0.3), call(2, 0.7), call(3, 0.35)] },
  { name: 'checkout', calls: [call(3, 1), call(4, 1), call(5, 0.9, false), call(7, 1)] },
  { name: 'catalog', calls: [call(6, 0.6)] },
  { name: 'cart', calls: [] },
  { name: 'payment', calls: [] },
  { name: 'email', calls: [] },
  { name: 'catalog-db', calls: [] },
  { name: 'orders-db', calls: [] },
];

export const DOMAINS = [
  'account',
  'search',
  'order',
  'stock',
  'price',
  'review',
  'billing',
  'shipping',
];
const LAYERS = ['api', 'core', 'store', 'db'];

/** Each service is called from the layer above it, by one caller and sometimes a second. */
function layeredOutline(count: number, random: Random): Outline[] {
  const outline: Outline[] = [{ name: ENTRY_SERVICE, calls: [] }];
  let above = [...outline];
  for (const [depth, layer] of LAYERS.entries()) {
    const size = Math.ceil((count - outline.length) / (LAYERS.length - depth));
    const members = range(size).map((n): Outline => {
      const name = `${DOMAINS[n % DOMAINS.length]}${Math.floor(n / DOMAINS.length) || ''}-${layer}`;
      const first = above[n % above.length]!;
      const second = random.pick(above);
      const awaited = layer !== 'store' || random.unit() > 0.2;
      first.calls.push(call(outline.length + n, random.between([0.55, 0.95]), awaited));
      if (second !== first && random.unit() < 0.4)
        second.calls.push(call(outline.length + n, random.between([0.1, 0.3]), awaited));
      return { name, calls: [] };
    });
    outline.push(...members);
    above = members;
  }
  return outline;
}

/** The same whatever the size, so that one SLO suits every system. */
const WORK_SECONDS_PER_REQUEST = 0.07;

/** The graph and its capacities follow from the number of services alone. */
export function buildSystem(count: number = SHOP_SERVICES): System {
  const random = randomStream(count, 'system');
  const outline = count === SHOP_SERVICES ? SHOP : layeredOutline(count, random);
  const visits = outline.map((_, index): number => (index === 0 ? 1 : 0));
  for (const [caller, { calls }] of outline.entries())
    for (const { callee, probability } of calls) visits[callee]! += visits[caller]! * probability;
  const weights = outline.map(() => random.between([0.5, 1.5]));
  const totalWeight = sum(weights, (weight, index) => weight * visits[index]!);
  return outline.map(({ name, calls }, index) => ({
    name,
    calls,
    database: name.endsWith('-db'),
    visits: visits[index]!,
    workSeconds: (WORK_SECONDS_PER_REQUEST * weights[index]!) / totalWeight,
    utilisation: random.between([0.14, 0.23]),
    memoryBytes: random.integer([120, 700]) * 2 ** 20,
    // Every service's errors add up at the gateway, so in a large system each has fewer.
    backgroundErrorRatio: Math.min(0.0002, 0.016 / count),
  }));
}
