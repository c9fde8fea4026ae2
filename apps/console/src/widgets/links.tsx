import { STARTER } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { runTitle } from '../format.ts';

/** A path with a query, in which any text stays text. */
export const withQuery = (path: string, query: Record<string, string>): string =>
  `${path}?${new URLSearchParams(query)}`;

export const DatasetLink = ({ dataset }: { dataset: string }): ReactNode => (
  <Link to={`/datasets/${dataset}`} style={{ whiteSpace: 'nowrap' }}>
    {dataset}
  </Link>
);

export const ExperimentLink = ({ run }: { run: Parameters<typeof runTitle>[0] }): ReactNode => (
  <Link to={`/experiments/${run.id}`}>{runTitle(run)}</Link>
);

export const VersionLink = ({ model, version }: { model: string; version: number }): ReactNode =>
  model === STARTER ? (
    model
  ) : (
    <Link to={`/models/${model}/versions/${version}`}>
      {model} v{version}
    </Link>
  );
