import type { ShadowComparison } from '@forewarn/contracts';
import { formatTable } from './table.ts';

export function formatShadowComparison(comparison: ShadowComparison): string {
  const { version, decisions, from, to, sameSuspect, production, shadow, incidents } = comparison;
  if (decisions === 0)
    return `Version ${version} is in shadow, and has not scored beside production yet.`;
  const percent = (share: number | null): string =>
    share === null ? '-' : `${(100 * share).toFixed(1)}%`;
  const first = (alarm: ShadowComparison['incidents'][number]['shadow']): string =>
    alarm ? `${alarm.at} ${alarm.suspect}` : 'missed';
  return [
    `${decisions} decisions from ${from} to ${to}. The state is the same in ${percent(comparison.sameState)}` +
      (sameSuspect === null
        ? '. The two never alarmed at the same time.'
        : `, and the first suspect in ${percent(sameSuspect)} of those where both alarm.`),
    formatTable(
      ['', 'production', `version ${version}`],
      [
        ['alarms', production.alarms, shadow.alarms],
        ['time in alarm', percent(production.alarmingShare), percent(shadow.alarmingShare)],
        ...incidents.map((each) => [
          `incident in ${each.service ?? '?'}`,
          first(each.production),
          first(each.shadow),
        ]),
      ],
    ),
  ].join('\n\n');
}
