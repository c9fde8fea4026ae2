import type { AlertTarget } from '@forewarn/contracts';

export const suspendedAmong = (targets: AlertTarget[]): string[] =>
  targets.flatMap(({ name, suspended }) => (suspended ? name : []));

/** Says that alerts are not being sent, if any targets are named. */
export function warnOfSuspended(names: string[]): void {
  if (names.length === 0) return;
  console.error(
    `warning: no alerts are sent to ${names.join(', ')}, because a restore suspends its targets. ` +
      'If this server replaces the one that was backed up, run "forewarn target resume" while it is running.',
  );
}
