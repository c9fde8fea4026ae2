import { Button, Checkbox } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Column } from '../widgets/data-table.tsx';
import { useQueryParam } from '../widgets/url-state.ts';

/** As many as a chart has colours. */
export const MAX_COMPARED = 6;

export const parseIds = (text: string | null): string[] =>
  [...new Set(text?.split(',').filter(Boolean))].slice(0, MAX_COMPARED);

/** A column of ticks for choosing experiments, and the button that compares them. */
export function useSelection<Row>(
  identify: (row: Row) => { id: string | undefined; name: string },
): { column: Column<Row>; button: ReactNode } {
  const [text, setText] = useQueryParam('selected');
  const ids = parseIds(text);
  function cell(row: Row): ReactNode {
    const { id = '', name } = identify(row);
    const checked = ids.includes(id);
    function toggle(): void {
      // A second click may come before the first is rendered.
      const now = parseIds(new URLSearchParams(location.search).get('selected'));
      setText(
        (now.includes(id) ? now.filter((other) => other !== id) : [...now, id]).join() || null,
      );
    }
    return (
      <Checkbox
        size="xs"
        radius="sm"
        aria-label={`Select ${name}`}
        checked={checked}
        disabled={!id || (!checked && ids.length >= MAX_COMPARED)}
        onChange={toggle}
      />
    );
  }
  const button =
    ids.length < 2 ? (
      <Button size="xs" variant="default" disabled>
        Select 2 to {MAX_COMPARED} to compare
      </Button>
    ) : (
      <Button size="xs" component={Link} to={`/experiments/compare?ids=${ids.join()}`}>
        Compare {ids.length}
      </Button>
    );
  return { column: { title: 'Select', kind: 'controls', cell }, button };
}
