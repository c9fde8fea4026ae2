import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { RiskChart } from '../charts/risk-chart.tsx';
import type { TimeMark } from '../charts/time-marks.ts';
import { Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { releaseMarks, useReleases } from './releases.ts';
import type { ScoredStretch } from './scores.ts';

interface RiskPanelProps {
  title: string;
  monitor: string;
  stretch: UseQueryResult<ScoredStretch>;
  marks?: TimeMark[];
  picked: string | undefined;
  onPick(time: string, stretch: ScoredStretch): void;
  actions: ReactNode;
  empty: ReactNode;
}

export function RiskPanel(props: RiskPanelProps): ReactNode {
  const { title, monitor, stretch, marks = [], picked, onPick, actions, empty } = props;
  const releases = useReleases(monitor, stretch.data?.scores ?? []);
  return (
    <Panel title={title} about="Pick a moment with a click or the arrow keys." actions={actions}>
      <Loaded query={stretch} height={220}>
        {(shown) =>
          shown.scores.length === 0 ? (
            empty
          ) : (
            <RiskChart
              {...shown}
              predictions={shown.scores}
              marks={[...marks, ...releaseMarks(releases, shown.fromMs, shown.toMs)]}
              picked={picked}
              onPick={(time) => onPick(time, shown)}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}
