import { InputError } from '@forewarn/contracts';
import type { Command } from 'commander';

export interface BudgetOptions {
  warningsPerDay?: number;
  criticalsPerDay?: number;
}

const perDay =
  (flag: string) =>
  (text: string): number => {
    if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
    throw new InputError(`${flag} ${text}: write a number above zero, such as 2 or 0.5.`);
  };

export const withBudgetOptions = (command: Command): Command =>
  command
    .option('--warnings-per-day <n>', 'the budget of false warnings', perDay('--warnings-per-day'))
    .option(
      '--criticals-per-day <n>',
      'the budget of false criticals',
      perDay('--criticals-per-day'),
    );
