import type { Details } from '@forewarn/contracts';
import { bisectRight, sum } from 'd3-array';
import { compact, type Statistic } from './resampling.ts';

const CURVE_POINTS = 50;

/** One case's readings. */
interface Risks {
  windows: { risk: number; positive: boolean }[];
}

/** The readings that are added when the alarm level is lowered to `risk`, case by case. */
interface Step {
  risk: number;
  added: { index: number; readings: number; positives: number }[];
}

/** A step for each risk that a positive reading has, highest first. Only there does recall change. */
function stepsOf(outcomes: Risks[]): Step[] {
  const positives = outcomes.flatMap((o) => o.windows.filter((w) => w.positive));
  const risks = [...new Set(positives.map((w) => w.risk))].toSorted((a, b) => a - b);
  const steps = risks.map((risk): Step => ({ risk, added: [] }));
  outcomes.forEach(({ windows }, index) => {
    for (const { risk, positive } of windows) {
      const added = steps[bisectRight(risks, risk) - 1]?.added;
      if (!added) continue;
      if (added.at(-1)?.index !== index) added.push({ index, readings: 0, positives: 0 });
      added.at(-1)!.readings++;
      added.at(-1)!.positives += Number(positive);
    }
  });
  return steps.toReversed();
}

/** Tied risks form one step, so that a constant risk scores exactly the base rate. */
export function averagePrecision(outcomes: Risks[]): Statistic {
  const steps = stepsOf(outcomes);
  return (counts) => {
    let raised = 0;
    let hits = 0;
    let area = 0;
    for (const { added } of steps) {
      const before = hits;
      for (const { index, readings, positives } of added) {
        raised += counts[index]! * readings;
        hits += counts[index]! * positives;
      }
      if (hits > before) area += ((hits - before) * hits) / raised;
    }
    return hits > 0 ? area / hits : null;
  };
}

export function precisionRecallCurve(outcomes: Risks[]): Details['precisionRecall'] {
  const steps = stepsOf(outcomes);
  const total = sum(steps, ({ added }) => sum(added, (a) => a.positives));
  const level = (found: number): number => Math.floor((CURVE_POINTS * found) / total);
  let raised = 0;
  let hits = 0;
  return steps.flatMap(({ risk, added }) => {
    const before = hits;
    raised += sum(added, (a) => a.readings);
    hits += sum(added, (a) => a.positives);
    if (level(hits) === level(before)) return [];
    return { risk, precision: compact(hits / raised), recall: compact(hits / total) };
  });
}
