// The one feature path: training, replay and live scoring all fold rows through `step`.
import type { Row } from '@forewarn/telemetry';
import { channelFold } from './channel-fold.ts';
import type { FeatureSetting } from './feature-schema.ts';
import type { FeatureState } from './feature-state.ts';
import { pooledFold } from './pooled/fold.ts';

/**
 * Advances `state` in place by one grid row. Rows must come in time order, and may skip times. During
 * an alarm, the baselines of unseen services do not age, so that a fault is still one when they return.
 */
export type FeatureStep = (state: FeatureState, row: Row, isAlarmOn?: boolean) => void;

const NO_VALUES = { series: [], values: [] };

export function featureStep(setting: FeatureSetting, keepReadings: boolean = false): FeatureStep {
  const { plan, pooled } = setting.features;
  const { stepSeconds } = plan;
  const { advance, gapRows } = pooled
    ? pooledFold(setting.features, pooled)
    : channelFold(setting, keepReadings);

  return (state, row, isAlarmOn = false) => {
    const { timeSeconds } = row;
    const skipped =
      (timeSeconds - (state.timeSeconds ?? timeSeconds - stepSeconds)) / stepSeconds - 1;
    if (skipped < 0 || timeSeconds % stepSeconds !== 0)
      throw new RangeError(`Row at ${timeSeconds} is off the grid or out of order.`);
    for (let back = Math.min(skipped, gapRows); back > 0; back--)
      advance(state, { ...NO_VALUES, timeSeconds: timeSeconds - back * stepSeconds }, isAlarmOn);
    advance(state, row, isAlarmOn);
  };
}
