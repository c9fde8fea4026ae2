import type { CaseSummary, Role } from '@forewarn/contracts';
import { formatDuration, formatTime, secondsBetween } from '../format.ts';

export const ROLE_NAMES: Record<Role, string> = {
  train: 'train',
  validation: 'validation',
  test: 'test',
  crossValidation: 'cross-validation',
};

export function outcomeOf({ incident }: CaseSummary): string {
  if (!incident) return 'healthy';
  if (incident.outcomeUnknown) return 'outcome unknown';
  return incident.failure ? 'failing' : 'harmless';
}

export function describeCase({ incident, from, to }: CaseSummary): string {
  if (!incident)
    return `Healthy, for ${formatDuration(secondsBetween(from, to))} from ${formatTime(from)}.`;
  const { fault, service, start, startEstimated, failure } = incident;
  return (
    `A fault${fault ? ` (${fault})` : ''} began in ${service ?? 'an unknown service'} at ` +
    `${startEstimated ? 'about ' : ''}${formatTime(start)}. ` +
    (failure
      ? `Users were hit ${formatDuration(secondsBetween(start, failure))} later.`
      : incident.outcomeUnknown
        ? 'The telemetry ends before it shows whether users were hit.'
        : 'Users were not hit.')
  );
}
