import { Pagination, Table, Text, UnstyledButton, VisuallyHidden } from '@mantine/core';
import { ascending, descending } from 'd3-array';
import type { ReactNode } from 'react';
import { NONE } from '../format.ts';
import { useQueryChange, useQueryParam } from './url-state.ts';

export interface Column<Row> {
  title: string;
  /** What the column is sorted by, and shows unless it has a `cell`. */
  value?(row: Row): string | number | null | undefined;
  cell?(row: Row): ReactNode;
  kind?: 'numeric' | 'prose' | 'controls';
}

interface DataTableProps<Row> {
  /** One word. It names the table's sorting and page in the URL. */
  name: string;
  rows: Row[];
  rowKey(row: Row): string | number;
  columns: Column<NoInfer<Row>>[];
  pageRows?: number;
  empty?: ReactNode;
}

/** Rows with no value come last either way. */
function sorted<Row>(rows: Row[], column: Column<Row> | undefined, down: boolean): Row[] {
  const { value } = column ?? {};
  if (!value) return rows;
  const lacks = (row: Row): number => Number((value(row) ?? null) === null);
  const order = down ? descending : ascending;
  return rows.toSorted((a, b) => lacks(a) - lacks(b) || order(value(a) ?? 0, value(b) ?? 0));
}

export function DataTable<Row>(props: DataTableProps<Row>): ReactNode {
  const { name, rows, rowKey, columns, pageRows = 20, empty } = props;
  const change = useQueryChange();
  const [sort] = useQueryParam(`${name}.sort`);
  const [givenPage, setPage] = useQueryParam(`${name}.page`);
  if (rows.length === 0) return empty;

  const down = sort?.startsWith('-') ?? false;
  const sortedBy = columns.find(({ title }) => title === sort?.slice(Number(down)));
  const pages = Math.ceil(rows.length / pageRows);
  const page = Math.min(pages, Math.max(1, Math.floor(Number(givenPage)) || 1));
  const first = (page - 1) * pageRows;
  const shown = sorted(rows, sortedBy, down).slice(first, first + pageRows);
  const marks = ({ title, kind }: Column<Row>): object => ({
    'data-title': title,
    'data-controls': kind === 'controls' || undefined,
    'data-numeric': kind === 'numeric' || kind === 'controls' || undefined,
    'data-prose': kind === 'prose' || undefined,
  });

  function heading(column: Column<Row>): ReactNode {
    const { title, value, kind } = column;
    if (kind === 'controls') return <VisuallyHidden>{title}</VisuallyHidden>;
    // A dotted key may wrap after a dot.
    const text = title.split(/(?<=\.)/).flatMap((part, i) => [part, <wbr key={i} />]);
    if (!value) return text;
    const nextDown = column === sortedBy ? !down : kind === 'numeric';
    const next = { [`${name}.sort`]: `${nextDown ? '-' : ''}${title}`, [`${name}.page`]: null };
    return (
      <UnstyledButton onClick={() => change(next)}>
        {text}
        {column === sortedBy && <span aria-hidden>{down ? '\u00a0↓' : '\u00a0↑'}</span>}
      </UnstyledButton>
    );
  }

  return (
    <div className="table">
      <div role="region" aria-label={`Table of ${name}`} tabIndex={0}>
        <Table highlightOnHover verticalSpacing={7} horizontalSpacing={8} borderColor="var(--line)">
          <Table.Thead>
            <Table.Tr>
              {columns.map((column, c) => (
                <Table.Th
                  key={c}
                  aria-sort={column === sortedBy ? (down ? 'descending' : 'ascending') : undefined}
                  {...marks(column)}
                >
                  {heading(column)}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {shown.map((row) => (
              <Table.Tr key={rowKey(row)}>
                {columns.map((column, c) => (
                  <Table.Td key={c} {...marks(column)}>
                    {(column.cell ?? column.value)?.(row) ?? NONE}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </div>
      {pages > 1 && (
        <footer>
          <Text size="xs" c="dimmed">
            {first + 1} to {first + shown.length} of {rows.length}
          </Text>
          <Pagination
            size="sm"
            total={pages}
            value={page}
            onChange={(chosen) => setPage(String(chosen))}
            getControlProps={(control) => ({ 'aria-label': `The ${control} page of ${name}` })}
          />
        </footer>
      )}
    </div>
  );
}
