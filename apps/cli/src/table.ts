/** Users' names reach the terminal as text, never as escape sequences. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, '\uFFFD');

export const formatCell = (value: unknown): string =>
  typeof value === 'number' && !Number.isInteger(value)
    ? String(Number(value.toPrecision(4)))
    : String(value ?? '-');

export function formatTable(header: string[], rows: (string | number)[][]): string {
  const cells = [header, ...rows].map((row) => row.map((cell) => printable(String(cell))));
  const widths = header.map((_, c) =>
    cells.reduce((widest, row) => Math.max(widest, row[c]?.length ?? 0), 0),
  );
  return cells
    .map((row) =>
      row
        .map((cell, c) => cell.padEnd(widths[c]!))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
