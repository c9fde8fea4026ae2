// What people see a run called. Its number is its place among all that were ever submitted.
import type { Row } from '@forewarn/store';

type Named = Pick<Row.Sweep, 'name' | 'seq'>;

export const sweepTitle = ({ name, seq }: Named): string => name ?? `Sweep ${seq}`;

export const experimentTitle = (
  { name, seq, trialNumber }: Row.Experiment,
  sweep: Named | undefined,
): string => name ?? (sweep ? `${sweepTitle(sweep)}, trial ${trialNumber}` : `Experiment ${seq}`);
