// How numbers, times and names are written. All times are UTC, as in the API and in datasets.

export const NONE = '–';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** Three significant digits, in any range. */
export function formatNumber(value: number | null | undefined): string {
  if (value === null || value === undefined) return NONE;
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  return Math.abs(value) < 100 ? String(Number(value.toPrecision(3))) : formatLarge(value);
}

const formatLarge = (value: number): string =>
  Math.abs(value) < 10_000 ? String(Math.round(value)) : COMPACT.format(value);

/** With fixed decimals, so that a column of them lines up. */
export const formatFigure = (value: number | null | undefined, decimals: number = 2): string =>
  value?.toFixed(Math.abs(value) < 10 ? decimals : 0) ?? NONE;

export const formatShare = (share: number | null | undefined): string =>
  share === null || share === undefined ? NONE : `${Math.round(100 * share)}%`;

export const formatCount = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export const formatBytes = (bytes: number): string =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${formatNumber(bytes / 2 ** 20)} MiB`;

export function formatDuration(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

export const secondsBetween = (from: string, to: string | null): number =>
  ((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000;

export const formatTime = (time: string | number): string =>
  `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;

export const formatClock = (time: string | number): string => formatTime(time).slice(11, 19);

/** A config's or a parameter's value, exactly. */
export const formatValue = (value: unknown): string =>
  Array.isArray(value) ? `[${value.join(', ')}]` : String(value);

/** The same where there is little room for the digits of a sampled number. */
export const formatSampled = (value: unknown, digits: number = 3): string =>
  formatValue(typeof value === 'number' && value % 1 ? Number(value.toPrecision(digits)) : value);
