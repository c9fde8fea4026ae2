import { Readable } from 'node:stream';
import { InputError } from '@forewarn/contracts';
import { least } from 'd3-array';
import Papa from 'papaparse';
import { BadRecord } from '../bad-record.ts';
import { headOf, textOf } from './bytes.ts';
import { endsInCutNumber, endsInCutTime } from './cut-cell.ts';
import {
  columnName,
  isBlank,
  requireHeader,
  SAMPLE_ROWS,
  type DamageVisitor,
  type HeaderRule,
  type RowVisitor,
  type Table,
} from './table.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** The header is among this many rows, under any title. */
const TITLE_ROWS = 50;
const MAX_ROW_CHARACTERS = 4 << 20;
/** The last row is compared with the rows before it that hold at least this many cells. */
const RECENT_CELLS = 10_000;
const MIN_RECENT_ROWS = 10;

type Dialect = Required<Pick<Papa.ParseConfig, 'newline'>> & { delimiter: string };

/** Opens delimited text. The header is the widest early row that fits `rule`, under whichever separator. */
export async function openCsv(file: string, rule: HeaderRule): Promise<Table> {
  const head = await headOf(file);
  if (!head.trim()) throw new InputError(`${file} has no content.`);
  if (head.slice(0, 16).includes('\0'))
    throw new InputError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  // Splitting on LF also reads CRLF, and files that mix the two, since readers trim their cells.
  const newline = /\r{0,2}\n|\r/.exec(head)?.[0] === '\r' ? '\r' : '\n';
  const candidates = DELIMITERS.filter((d) => d === ',' || head.includes(d)).flatMap((delimiter) =>
    Papa.parse<string[]>(head, { delimiter, newline, preview: TITLE_ROWS, fastMode: false })
      .data.map((cells) => cells.map(columnName))
      .map((header, index) => ({
        delimiter,
        index,
        header,
        lacking: rule.lacks(header).length,
        named: header.filter(Boolean).length,
      })),
  );
  const { delimiter, index, header } = least(
    candidates,
    (a, b) => a.lacking - b.lacking || b.named - a.named,
  )!;
  requireHeader(file, header, rule);
  const dialect: Dialect = { delimiter, newline };
  const width = header.findLastIndex(Boolean) + 1;
  const recentRows = Math.max(MIN_RECENT_ROWS, RECENT_CELLS / width);
  const isData = (cells: string[]): boolean =>
    !cells.every(isBlank) && !cells.every((cell, i) => columnName(cell) === header[i]);

  async function forEachRow(visit: RowVisitor, damage?: DamageVisitor): Promise<void> {
    function reject(row: number, problem: string): void {
      const error = new BadRecord(`${file}, row ${row}`, problem);
      if (!damage) throw error;
      damage.bad(error);
    }
    // Each row waits to show whether it is the last, which alone can be cut short.
    let held: string[] | undefined;
    let [heldRow, shortRows] = [0, 0];
    let [older, recent]: [string[][], string[][]] = [[], []];
    function visitHeld(cells: string[]): void {
      // Some tools leave out empty last cells.
      if (cells.length < width) {
        shortRows++;
        damage?.short(heldRow);
      }
      visit(cells, heldRow);
      if (recent.push(cells) > recentRows) [older, recent] = [recent, []];
    }
    function signOfCut(cells: string[], hasLineEnd: boolean): string | undefined {
      const earlier = [...older, ...recent];
      if (cells.length < width) {
        const isOdd = shortRows === 0;
        const isCut = damage ? isOdd || !hasLineEnd : isOdd && !hasLineEnd && earlier.length > 0;
        return isCut ? `at ${cells.length} of ${width} values` : undefined;
      }
      const endsInCut = damage ? endsInCutNumber : endsInCutTime;
      return !hasLineEnd &&
        cells.length === width &&
        endsInCut(header.slice(0, width), earlier, cells)
        ? `at "${cells.at(-1)!.trim()}"`
        : undefined;
    }
    const ending = await streamRows(file, dialect, (cells, row) => {
      if (row <= index + 1 || !isData(cells)) return;
      if (held) visitHeld(held);
      held = undefined;
      if (cells.length > header.length && !cells.slice(header.length).every(isBlank))
        return reject(
          row,
          `${cells.length} values under ${header.length} column names. Quote values that contain "${delimiter}".`,
        );
      held = cells;
      heldRow = row;
    });
    const sign = held && signOfCut(held, ending.hasLineEnd || ending.unclosedRow !== undefined);
    const remedy =
      damage && held?.length !== width ? '' : ' If it is whole, end it with a line break.';
    if (sign) reject(heldRow, `it is cut short, ${sign}.${remedy}`);
    else if (held) visitHeld(held);
    if (ending.unclosedRow)
      reject(ending.unclosedRow, 'it is cut short, or a quote is never closed.');
  }

  const early = Papa.parse<string[]>(head, { ...dialect, preview: index + 1 + SAMPLE_ROWS }).data;
  return { file, header, sample: early.slice(index + 1).filter(isData), forEachRow };
}

interface Ending {
  hasLineEnd: boolean;
  /** The last row, if the file ends inside its quotes. It is not visited. */
  unclosedRow?: number;
}

function streamRows(file: string, dialect: Dialect, visit: RowVisitor): Promise<Ending> {
  const ending: Ending = { hasLineEnd: false };
  let row = 0;
  let unfinished = 0;
  async function* limited(): AsyncGenerator<string> {
    for await (const chunk of textOf(file)) {
      if ((unfinished += chunk.length) > MAX_ROW_CHARACTERS)
        throw new InputError(
          `${file}, row ${row + 1} is longer than ${MAX_ROW_CHARACTERS >> 20} MB. Look for a quote that is never closed.`,
        );
      ending.hasLineEnd = chunk.endsWith(dialect.newline);
      yield chunk;
    }
  }
  const stream = Readable.from(limited(), { highWaterMark: 1 });
  return new Promise<Ending>((resolve, reject) => {
    // The parser stops listening at its first error, and a later one must not go unheard.
    stream.on('error', reject);
    Papa.parse<string[]>(stream, {
      ...dialect,
      chunk({ data, errors }) {
        for (const { code, row: at = 0 } of errors) {
          // Nobody can tell where the rows that such a quote has swallowed begin.
          if (data[at]?.some((cell) => cell.trimEnd().includes(dialect.newline)))
            throw new InputError(`${file}, row ${row + at + 1}: a quote is never closed.`);
          if (code === 'MissingQuotes') ending.unclosedRow = row + at + 1;
        }
        if (data.length > 0) unfinished = 0;
        for (const cells of data) if (++row !== ending.unclosedRow) visit(cells, row);
      },
      complete: () => resolve(ending),
      error: reject,
    });
  }).finally(() => stream.destroy());
}
