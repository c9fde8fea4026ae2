import type { CaseSummary, Role } from '@forewarn/contracts';
import { formatDuration, formatTime, secondsBetween } from '../format.ts';

export const ROLE_NAMES: Record<Role, string> = {
  train: 'train',
  validation: 'validation',
  test: 'test',
  crossValidation: 'cross-validation',
};

export const outcomeOf = ({ incident }: CaseSummary): string =>
  incident ? (incident.failure ? 'failing' : 'harmless') : 'healthy';

export function describeCase({ incident, from, to }: CaseSummary): string {
  if (!incident)
    return `Healthy, for ${formatDuration(secondsBetween(from, to))} from ${formatTime(from)}.`;
  const { fault, service, start, startEstimated, failure } = incident;
  return (
    `A fault${fault ? ` (${fault})` : ''} began in ${service ?? 'an unknown service'} at ` +
    `${startEstimated ? 'about ' : ''}${formatTime(start)}. ` +
    (failure
      ? `Users were hit ${formatDuration(secondsBetween(start, failure))} later.`
      : 'Users were not hit.')
  );
}
