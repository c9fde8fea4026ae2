import type { LogEntry } from '@forewarn/contracts';
import { Code } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { withFigureWords } from '../evaluation/figures.ts';
import { formatClock } from '../format.ts';
import { Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';

export const LogPanel = ({
  query,
  actions,
}: {
  query: UseQueryResult<LogEntry[]>;
  actions: ReactNode;
}): ReactNode => (
  <Panel title="Log" about="Newest first" actions={actions}>
    <Loaded query={query}>
      {(entries) => (
        <Code
          block
          mah={280}
          tabIndex={0}
          style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}
        >
          {entries.map(({ id, at, message }) => (
            <div key={id}>
              <span className="muted">{formatClock(at)}</span> {withFigureWords(message)}
            </div>
          ))}
        </Code>
      )}
    </Loaded>
  </Panel>
);
