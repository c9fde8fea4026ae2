// The embedded database does nothing else while a statement runs, so work on many rows is done in
// pieces that each take some tens of milliseconds.
import { setTimeout as sleep } from 'node:timers/promises';

export const PIECE_ROWS = 500;
const PIECE_BYTES = 256 * 2 ** 10;

/** Groups rows into pieces, by their number and their stored size. A larger row is a piece alone. */
export function* piecesOf<T extends { bytes: number }>(rows: T[]): Iterable<T[]> {
  let [piece, bytes] = [[] as T[], 0];
  for (const row of rows) {
    piece.push(row);
    if ((bytes += row.bytes) < PIECE_BYTES && piece.length < PIECE_ROWS) continue;
    yield piece;
    [piece, bytes] = [[], 0];
  }
  if (piece.length > 0) yield piece;
}

/** Runs one piece and then waits half as long, so that a request of many queries is not slowed by many pieces. */
export async function paced<T>(piece: () => Promise<T>): Promise<T> {
  const startMs = performance.now();
  const result = await piece();
  await sleep((performance.now() - startMs) / 2);
  return result;
}
