// The units that Grafana writes after a formatted value. It picks whichever multiple suits each
// value, so one column mixes ms and s, or req/s and K req/s.

export const SECONDS_PER_UNIT = { s: 1, ms: 1e-3, us: 1e-6, ns: 1e-9 };

type Factors = [unit: string, factor: number][];

const powers = (base: number, prefixes: string[]): Factors =>
  prefixes.map((prefix, i) => [prefix, base ** (i + 1)]);
const prefixed = (prefixes: Factors, units: string[]): Factors =>
  units.flatMap((unit): Factors => [
    ...prefixes.map(([prefix, factor]): Factors[number] => [prefix + unit, factor]),
    [unit, 1],
  ]);

const LONG_SECONDS = {
  millisecond: 1e-3,
  second: 1,
  sec: 1,
  minute: 60,
  min: 60,
  hour: 3600,
  day: 86_400,
  week: 604_800,
  month: 2_592_000,
  year: 31_536_000,
};
const DURATIONS = new Map<string, number>([
  ...Object.entries({ ...SECONDS_PER_UNIT, µs: 1e-6, μs: 1e-6, h: 3600, d: 86_400 }),
  ...Object.entries(LONG_SECONDS).flatMap(([unit, seconds]): Factors => [
    [unit, seconds],
    [`${unit}s`, seconds],
  ]),
]);
const SI: Factors = [
  ...powers(1e-3, ['m', 'µ', 'n', 'p', 'f']),
  ...powers(1e3, [...'kMGTPEZY']),
  ['μ', 1e-6],
  ['K', 1e3],
];
const BINARY = powers(1024, ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei', 'Zi', 'Yi']);
/** Bits stay bits, as they are in the same panel's unformatted export. */
const DATA = ['B', 'b', 'B/s', 'b/s', 'Bs', 'Bps', 'bps'];
const MEASURES = ['p/s', 'pps', 'Hz', 'H/s', 'FLOPS', 'FLOP/s', 'W', 'Wh', 'VA', 'V', 'A', 'J'];
const UNITS = new Map<string, number>([
  ...prefixed(SI, ['', ...DATA, ...MEASURES]),
  ...prefixed(BINARY, ['', ...DATA]),
  ...powers(1e3, ['K', 'Mil', 'Bil', 'Tri', 'Quadr', 'Quint', 'Sext', 'Sept']),
  ...['rps', 'reqps', 'ops', 'cps', 'wps', 'iops'].map((unit): Factors[number] => [unit, 1]),
  ...['rpm', 'opm', 'cpm', 'wpm'].map((unit): Factors[number] => [unit, 1 / 60]),
  ...DURATIONS,
  ['%', 0.01],
]);
const RATE = /^(?:c|ops|req|rd|wr|io|evts?|msgs?|rec|rows)\/(?:(s)|m|min)$/;
/** A count's multiple follows the number, as in `1.2B req/s` and `$3K`. B is then a billion. */
const COUNTS = new Map(powers(1e3, [...'KMBT']));
const COUNTED = /^([KMBT])?\s+(\S.*)$/;
const CURRENCY = /^(-?)\p{Sc}(.+?)([KMBT])?$/u;
const QUANTITY = /^([+\-−]?[.,]?\d(?:[\d.,'\s]*\d)?(?:e[+-]?\d+)?)(\s?[\p{L}%°].*)$/u;
/** With no space before them, these are ids such as zone 1b, or minutes as well as millicores. */
const NEEDS_SPACE = /^[^sBK%]$/;
/** `1 minute, 30 seconds`, `01m:30s:250ms`, and Go's `1m30s`. */
const DURATION_PART = /(\d+(?:\.\d+)?) ?([a-zµμ]+)(?:, |:| )?/gy;
const CLOCK = /^(?:(\d+) d )?(\d{2,}):([0-5]\d):([0-5]\d)$/;

export interface Quantity {
  /** The number, as the file spells it. */
  amount: string;
  factor: number;
  /** A unit that is not known here, such as a panel's custom `pods`. */
  custom?: string;
}

/** Splits `250 ms` or `1.02K req/s`. Times come to seconds, and rates to a count per second. */
export function splitQuantity(text: string): Quantity | undefined {
  const [, sign, price, thousands = ''] = CURRENCY.exec(text) ?? [];
  if (price) return { amount: sign + price, factor: COUNTS.get(thousands) ?? 1 };
  const seconds = compoundSeconds(text);
  if (seconds !== undefined) return { amount: '1', factor: seconds };
  const [, amount, suffix] = QUANTITY.exec(text) ?? [];
  if (!amount || !suffix || NEEDS_SPACE.test(suffix)) return undefined;
  const [, count = '', unit = suffix] = COUNTED.exec(suffix) ?? [];
  const multiple = COUNTS.get(count) ?? 1;
  const rate = RATE.exec(unit);
  const factor = rate ? (rate[1] ? 1 : 1 / 60) : UNITS.get(unit);
  if (factor !== undefined) return { amount, factor: multiple * factor };
  return unit === suffix ? undefined : { amount, factor: multiple, custom: unit };
}

/** Whether a quantity is so much per second or minute, as `10 req/s` is. */
export const isRate = (text: string): boolean =>
  /\d.*(\/(s|m|min)|[Bbpcwro]ps|reqps|[rocw]pm)$/.test(text);

function compoundSeconds(text: string): number | undefined {
  const [, days = 0, hours, minutes, seconds] = CLOCK.exec(text) ?? [];
  if (hours)
    return ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
  const parts = [...text.matchAll(DURATION_PART)];
  if (parts.length < 2 || parts.map(([part]) => part).join('') !== text) return undefined;
  let total = 0;
  for (const [, amount, unit] of parts)
    total += Number(amount) * (unit === 'm' ? 60 : (DURATIONS.get(unit!) ?? NaN));
  return Number.isNaN(total) ? undefined : total;
}
