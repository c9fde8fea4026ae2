import type { Period } from '@forewarn/dataset';
import type { PrometheusClient } from './client.ts';

/**
 * The server's own page for a query, over a period or else the hour before it is opened.
 * VictoriaMetrics's takes the same parameters as Prometheus's.
 */
export function graphLink(
  { shown }: Pick<PrometheusClient, 'shown'>,
  promql: string,
  period?: Period,
): string {
  const parameters = {
    expr: promql,
    tab: '0',
    range_input: period ? `${Math.ceil((period.toSeconds - period.fromSeconds) / 60)}m` : '1h',
    ...(period && {
      end_input: new Date(1000 * period.toSeconds).toISOString().slice(0, 19).replace('T', ' '),
    }),
  };
  const pairs = Object.entries(parameters).map(
    ([name, value]) => `g0.${name}=${encodeURIComponent(value)}`,
  );
  return `${shown}/graph?${pairs.join('&')}`;
}
