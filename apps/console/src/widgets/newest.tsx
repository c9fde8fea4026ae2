import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { useQueryParam } from './url-state.ts';

const STEP = 100;

/** How many of a long list's newest items to fetch, and a button for more if there may be any. */
export function useNewest(): { limit: number; older(fetched: unknown[] | undefined): ReactNode } {
  const [given, setLimit] = useQueryParam('newest');
  const limit = Math.max(STEP, Math.floor(Number(given)) || 0);
  const more = (
    <Button size="xs" variant="default" onClick={() => setLimit(String(2 * limit))}>
      Showing the first {limit}. Load more
    </Button>
  );
  return { limit, older: (fetched) => fetched?.length === limit && more };
}
