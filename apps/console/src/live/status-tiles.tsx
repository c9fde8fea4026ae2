// The figures at the top of Live. They are all of one moment: the present, or the one that was picked.
import { isAlarm, STARTER, type Monitor, type Score } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { formatClock, formatCount, formatFigure, formatShare, NONE } from '../format.ts';
import { VersionLink } from '../widgets/links.tsx';
import { asSentence } from '../widgets/states.tsx';
import { Ago, Stats, toneOf, type Stat } from '../widgets/values.tsx';
import { currentScore } from './monitor-state.ts';
import type { PastMoment } from './scores.ts';

function scoreStats(score: Score | undefined): Stat[] {
  const suspect = score && isAlarm(score.state) ? score.ranking[0] : undefined;
  return [
    {
      label: 'Risk',
      value: formatShare(score?.risk),
      note: score?.risk === null ? 'this model gives none' : 'that users are hit soon',
    },
    {
      label: 'Look at',
      value: suspect?.service ?? NONE,
      note: suspect && `score ${formatFigure(suspect.score)}`,
    },
  ];
}

export const ModelInUse = ({ model, productionVersion }: Monitor): ReactNode =>
  model && productionVersion ? <VersionLink model={model} version={productionVersion} /> : STARTER;

export function PresentTiles({ monitor }: { monitor: Monitor }): ReactNode {
  const { state, reason, shadowVersion, heardAt, counts } = monitor;
  const score = currentScore(monitor);
  const age = score && (
    <>
      as of <Ago time={score.time} />
    </>
  );
  return (
    <Stats
      items={[
        {
          label: 'State',
          value: state,
          note: (
            <>
              {reason && <div>{asSentence(reason)}</div>}
              {age}
            </>
          ),
          tone: toneOf(state),
        },
        ...scoreStats(score),
        {
          label: 'Model',
          value: <ModelInUse {...monitor} />,
          note: shadowVersion && `v${shadowVersion} runs in shadow`,
        },
        {
          label: 'Telemetry',
          value: <Ago time={heardAt} />,
          note: formatCount(counts.recorded, 'record'),
        },
      ]}
    />
  );
}

export const PastTiles = ({ time, score }: PastMoment): ReactNode => (
  <Stats
    items={[
      {
        label: 'State',
        value: score?.state ?? 'no score',
        note: score?.reason,
        tone: toneOf(score?.state ?? ''),
      },
      ...scoreStats(score),
      { label: 'Model', value: score ? <VersionLink {...score} /> : NONE },
      { label: 'Moment', value: formatClock(time), note: `${time.slice(0, 10)}, UTC` },
    ]}
  />
);
