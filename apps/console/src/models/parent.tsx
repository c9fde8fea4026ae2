import { STARTER, type ModelVersion } from '@forewarn/contracts';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useApi } from '../session/queries.ts';
import { VersionLink } from '../widgets/links.tsx';

export const UNREGISTERED_PARENT = 'a model that is not in the registry';

/** The versions whose file is a config's `parent`. */
export const useParents = (parent: string | null | undefined): UseQueryResult<ModelVersion[]> =>
  useApi('findVersions', [{ artifact: parent ?? '' }], {
    enabled: Boolean(parent),
    refetchInterval: false,
  });

export function ParentLink({ parent }: { parent: string }): ReactNode {
  const versions = useParents(parent).data;
  if (!versions) return '…';
  const [first] = versions;
  if (!first) return UNREGISTERED_PARENT;
  return first.model === STARTER ? 'the starter' : <VersionLink {...first} />;
}
