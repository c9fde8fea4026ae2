const spelled = (factor: number, ...names: string[]): [string, number][] =>
  names.map((name) => [name, factor]);
const withPlural = (...words: string[]): string[] => words.flatMap((word) => [word, `${word}s`]);

/** Seconds in each unit of time, as UCUM, Prometheus and Micrometer spell them. */
const TIME_UNITS = new Map([
  ...spelled(1e-9, 'ns', 'nanos', ...withPlural('nsec', 'nanosecond')),
  ...spelled(1e-6, 'us', 'µs', 'μs', 'micros', ...withPlural('usec', 'microsecond')),
  ...spelled(1e-3, 'ms', 'millis', ...withPlural('msec', 'millisecond')),
  ...spelled(1, 's', ...withPlural('sec', 'second')),
  ...spelled(60, ...withPlural('minute')),
  ...spelled(3600, ...withPlural('hour')),
]);

/** Bytes in each unit of size, and cores in each unit of CPU. */
const OTHER_UNITS = new Map([
  ...spelled(1, 'by', ...withPlural('byte', 'core')),
  ...spelled(1e-3, 'millicores'),
  ...spelled(1e-9, 'nanocores'),
  ...['kilo', 'mega', 'giga'].flatMap((word, i) => [
    ...spelled(1000 ** (i + 1), `${word[0]}b`, `${word[0]}by`, `${word}bytes`),
    ...spelled(1024 ** (i + 1), `${word[0]}ib`, `${word[0]}iby`, `${word.slice(0, 2)}bibytes`),
  ]),
]);

/** At the end of a name, these are as likely to mean something else. */
const DECLARED_TIME_UNITS = new Map([...spelled(60, 'min'), ...spelled(3600, 'h')]);

export interface Unit {
  /** Seconds, bytes or cores in one of it. */
  factor: number;
  isTime: boolean;
}

/** The unit that a word of a metric's name stands for, if any. */
export function unitInName(word: string): Unit | undefined {
  const factor = TIME_UNITS.get(word) ?? OTHER_UNITS.get(word);
  return factor === undefined ? undefined : { factor, isTime: TIME_UNITS.has(word) };
}

/** Undefined for one that needs no conversion, such as `1` or `{request}`. */
export function declaredUnit(text: string): Unit | undefined {
  const word = text.trim().toLowerCase();
  if (word === '%') return { factor: 0.01, isTime: false };
  const factor = DECLARED_TIME_UNITS.get(word);
  return factor ? { factor, isTime: true } : unitInName(word);
}

/** Rounded, so that a bucket's bound is the same number whichever unit it came in. */
export const convertedBound = (bound: number, factor: number): number =>
  Number((bound * factor).toPrecision(12));
