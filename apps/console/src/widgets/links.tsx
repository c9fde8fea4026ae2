import { STARTER, type Experiment } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

/** A path with a query, in which any text stays text. */
export const withQuery = (path: string, query: Record<string, string>): string =>
  `${path}?${new URLSearchParams(query)}`;

export const DatasetLink = ({ dataset }: { dataset: string }): ReactNode => (
  <Link to={`/datasets/${dataset}`} style={{ whiteSpace: 'nowrap' }}>
    {dataset}
  </Link>
);

export const ExperimentLink = ({ run }: { run: Experiment }): ReactNode => (
  <Link to={`/experiments/${run.id}`}>{run.title}</Link>
);

type Numbered = { model: string; version: number };

export const versionPath = ({ model, version }: Numbered): string =>
  `/models/${model}/versions/${version}`;

export const VersionLink = ({ model, version }: Numbered): ReactNode =>
  model === STARTER ? (
    model
  ) : (
    <Link to={versionPath({ model, version })}>
      {model} v{version}
    </Link>
  );
