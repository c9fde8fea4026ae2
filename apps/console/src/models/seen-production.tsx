// A promotion or a rollback acts on the production that its user saw, so that a change by someone else
// in between is refused, not overridden.
import type { Promotion, RegisteredModel } from '@forewarn/contracts';
import { Button } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { formatTime } from '../format.ts';
import { apiQuery } from '../session/queries.ts';
import { Notice } from '../widgets/states.tsx';

export const describeChange = ({ action, version, previousVersion }: Promotion): string =>
  `${action === 'promote' ? 'Promoted' : 'Rolled back to'} v${version}${previousVersion ? `, in place of v${previousVersion}` : ''}`;

const stateOf = ({ productionVersion, rollbackVersion }: RegisteredModel): string =>
  `${productionVersion}, then ${rollbackVersion}`;

function ChangedNotice({ model, onSeen }: { model: RegisteredModel; onSeen(): void }): ReactNode {
  const change = useQuery({
    ...apiQuery('getProduction', [model.name]),
    queryKey: ['getProduction', model.name, stateOf(model)],
    gcTime: 0,
  }).data;
  return (
    <Notice tone="warning" title="Production changed since you opened this">
      {change && (
        <div>
          {describeChange(change)}, by {change.actor} at {formatTime(change.at)}
          {change.reason ? `: ${change.reason}` : '.'}
        </div>
      )}
      <Button size="xs" variant="default" mt={6} onClick={onSeen}>
        Go on from v{model.productionVersion}
      </Button>
    </Notice>
  );
}

interface SeenProduction {
  seen: RegisteredModel;
  /** Who changed what since, with a button that takes it as seen. */
  changed: ReactNode;
  /** Call it as the form is sent. */
  markSent(): void;
  /** Whether the last refusal was about production as it is now. */
  isRefusalCurrent: boolean;
}

export function useSeenProduction(model: RegisteredModel): SeenProduction {
  const [seen, setSeen] = useState(model);
  const [sent, setSent] = useState<string>();
  return {
    seen,
    changed: stateOf(seen) !== stateOf(model) && (
      <ChangedNotice model={model} onSeen={() => setSeen(model)} />
    ),
    markSent: () => setSent(stateOf(seen)),
    isRefusalCurrent: sent === stateOf(model),
  };
}
