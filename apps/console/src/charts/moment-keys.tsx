import './moment-keys.css';
import type { Prediction } from '@forewarn/contracts';
import { VisuallyHidden } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { formatShare, formatTime } from '../format.ts';

/** Browsers limit how often the URL may change, so a key that is held picks only once it rests. */
const REST_MS = 150;

interface MomentKeysProps {
  /** Oldest first. */
  predictions: Prediction[];
  picked: string | undefined;
  onPick(time: string): void;
  /** The chart, which shows the focus. */
  children: ReactNode;
}

/** Lets the keyboard and screen readers move through a chart's moments, as through a slider. */
export function MomentKeys({ predictions, picked, onPick, children }: MomentKeysProps): ReactNode {
  // What the keys have reached, until `picked` has followed.
  const [moved, setMoved] = useState<{ from: string | undefined; to: string }>();
  if (moved && moved.from !== picked) setMoved(undefined);
  const pickSoon = useDebouncedCallback(onPick, REST_MS);
  const untilMs = Date.parse(moved?.to ?? picked ?? '') || Infinity;
  const index = Math.max(
    0,
    predictions.findLastIndex(({ time }) => Date.parse(time) <= untilMs),
  );
  const { time, state, risk } = predictions[index]!;
  return (
    <div className="moment-keys">
      <VisuallyHidden>
        <input
          type="range"
          aria-label="Moment in the chart"
          aria-valuetext={`${formatTime(time)}: ${state}${risk === null ? '' : `, risk ${formatShare(risk)}`}`}
          max={predictions.length - 1}
          value={index}
          onChange={({ currentTarget }) => {
            const to = predictions[currentTarget.valueAsNumber]!.time;
            setMoved({ from: picked, to });
            pickSoon(to);
          }}
        />
      </VisuallyHidden>
      {children}
    </div>
  );
}
