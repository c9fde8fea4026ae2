// A file with no final line end is ordinary, so its last cell is doubted only on evidence.
import { quantityReader } from '../numbers.ts';
import { findColumns, TIME_FIELDS } from './fields.ts';

const MIN_PEERS = 3;
const MAX_PEERS = 5;
/** Zero is an honest end for many a short value, such as 0.25. */
const LONG_FRACTION_CHARACTERS = 5;
const TIME = /^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d{10})/;

const lastCell = (cells: string[], width: number): string => cells[width - 1]?.trim() ?? '';

/** Whether a row's last number is like the start of its series' latest values, and far from them all. */
export function endsInCutNumber(header: string[], earlier: string[][], cells: string[]): boolean {
  const cell = lastCell(cells, header.length);
  if (!/^-?\d/.test(cell)) return false;
  const times = findColumns(header, TIME_FIELDS);
  const isLong = /val(ue)?$/.test(header.at(-1)!);
  const labels = [...header.keys()]
    .slice(0, -1)
    .filter((c) => !times.includes(c) && (isLong || /^\s*\p{L}/u.test(cells[c]!)));
  const peers = earlier
    .filter((other) => labels.every((c) => other[c] === cells[c]))
    .map((other) => lastCell(other, header.length))
    .filter(Boolean)
    .slice(-MAX_PEERS);
  const read = quantityReader(peers);
  const value = read(cell) ?? NaN;
  const shortest = value === 0 ? LONG_FRACTION_CHARACTERS : cell.length + 1;
  const isFar = (peer: string): boolean => Math.abs(Math.log2(value / (read(peer) ?? NaN))) > 1;
  const startsAlike = (peer: string): boolean =>
    peer.startsWith(cell) || Math.abs(Number(peer.slice(0, cell.length)) / Number(cell) - 1) <= 0.2;
  return (
    peers.length >= MIN_PEERS &&
    peers.every((peer) => peer.length >= shortest && isFar(peer)) &&
    peers.some(startsAlike)
  );
}

/** Whether a row's last time stops before the form of every other in its column is complete. */
export function endsInCutTime(header: string[], earlier: string[][], cells: string[]): boolean {
  const cell = lastCell(cells, header.length);
  const peers = earlier.map((other) => lastCell(other, header.length)).filter((c) => TIME.test(c));
  // Programs that write a T also write the seconds.
  if (peers.length === 0) return /^\d{4}-\d\d-\d\dT[\d:]{0,7}$/.test(cell);
  const formOf = (time: string): string =>
    time.replace(/(?<=\d\d)\.\d+(?!.*[.:])/, '').replace(/\d/g, '0');
  const form = formOf(cell);
  return (
    form !== '' && peers.map(formOf).every((other) => other !== form && other.startsWith(form))
  );
}
