import { GROUP_SCORES, type Details } from '@forewarn/contracts';
import { groups, range, sum } from 'd3-array';
import type { CaseOutcome, Protocol, ReplayedCase, WindowOutcome } from './case-outcome.ts';
import { estimate, outcomesOf } from './figures.ts';
import { precisionRecallCurve } from './precision-recall.ts';
import { compact, eachOnce, percentileInterval, resamplesOf } from './resampling.ts';
import { MIN_RESAMPLED_CASES, windowRatio } from './scores.ts';

const RISK_BINS = 10;

/** What lies behind the figures: breakdowns, curves and each case's outcome. */
export function detailsOf(cases: (ReplayedCase & { name: string })[], protocol: Protocol): Details {
  const outcomes = outcomesOf(cases, protocol);
  const hasRisk = outcomes.some((o) => o.hasRisk);
  const breakdown = (key: 'fault' | 'service'): Details['byFault'] =>
    groups(outcomes, (_, i) => cases[i]!.incident?.[key])
      .flatMap(([name, own]) => (name ? [{ name, own }] : []))
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, own }) => ({
        name,
        cases: own.length,
        failing: own.filter((o) => o.kind === 'failing').length,
        ...estimate(GROUP_SCORES, own),
      }));
  return {
    byFault: breakdown('fault'),
    byService: breakdown('service'),
    reliability: hasRisk ? reliabilityCurve(outcomes) : [],
    precisionRecall: hasRisk ? precisionRecallCurve(outcomes) : [],
    cases: outcomes.map(({ kind, leadSeconds, rank, critical, falseAlarms, healthyHours }, i) => ({
      name: cases[i]!.name,
      kind,
      service: cases[i]!.incident?.service ?? null,
      fault: cases[i]!.incident?.fault ?? null,
      leadSeconds: kind === 'failing' ? leadSeconds : null,
      rank: Number.isFinite(rank) ? rank! : null,
      critical,
      falseAlarms,
      healthyHours: compact(healthyHours),
    })),
  };
}

export function reliabilityCurve(outcomes: CaseOutcome[]): Details['reliability'] {
  const all = eachOnce(outcomes.length);
  const resamples = resamplesOf(outcomes.length);
  return range(RISK_BINS).flatMap((bin) => {
    const isIn = ({ risk }: WindowOutcome): boolean =>
      Math.min(Math.floor(risk * RISK_BINS), RISK_BINS - 1) === bin;
    const readings = sum(outcomes, (o) => o.windows.filter(isIn).length);
    if (readings === 0) return [];
    const observed = windowRatio((w) => isIn(w) && w.positive, isIn)(outcomes);
    const cases = outcomes.filter((o) => o.windows.some(isIn)).length;
    return {
      risk: compact(windowRatio((w) => isIn(w) && w.risk, isIn)(outcomes)(all)!),
      observed: compact(observed(all)!),
      interval: cases < MIN_RESAMPLED_CASES ? null : percentileInterval(resamples.map(observed)),
      readings,
    };
  });
}
