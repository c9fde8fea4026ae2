// Who calls whom: from a mesh or a service graph, or from what applications count of their own calls.
import type { Exporter } from '@forewarn/telemetry';
import { aggregate, relabel, withFirst, withService } from '../promql.ts';
import { namingOf, present, select } from './by-service.ts';
import { APPLICATION } from './readings.ts';
import type { Metric, Survey } from './survey.ts';

const CLIENT_METRIC =
  /^(\w+_)?(http|g?rpc)_client_(\w+_)?(requests?|duration|call|handled|started)(_\w+)?_(count|total)$/;
const HOST_LABELS = [
  'peer_service',
  'server_address',
  'net_peer_name',
  'client_name',
  'clientName',
  'target',
  'host',
];
const PORT_LABELS = ['server_port', 'net_peer_port'];
/** `cart.shop.svc.cluster.local:8080` is the service `cart`. */
const FIRST_NAME = ['(?:\\w+://)?/?([^.:/]+).*', '$1'] as const;

const pairs = (vector: string): string => aggregate('sum', ['caller', 'callee'], vector);

function ofClient(metric: Metric, targets: Metric | undefined): string[] {
  const [hosts, ports] = [present(metric, HOST_LABELS), present(metric, PORT_LABELS)];
  if (hosts.length === 0) return [];
  const summed = aggregate('sum', [...namingOf(metric), ...hosts, ...ports], select(metric));
  const calls = withFirst(withService(summed, 'caller', metric.serviceLabels), 'callee', hosts);
  const byName = pairs(relabel(calls, 'callee', 'callee', FIRST_NAME));
  if (!targets || ports.length === 0) return [byName];
  // An address may also be one that Prometheus scrapes.
  const addressed = `label_join(${calls},"instance",":","callee","${ports[0]}")`;
  const scraped = aggregate('max', [...namingOf(targets), 'instance'], select(targets));
  const owners = `topk by (instance) (1, ${withService(scraped, 'callee', targets.serviceLabels)})`;
  const out = aggregate('sum', ['caller', 'instance'], addressed);
  return [byName, pairs(`${out} * on (instance) group_left (callee) ${owners}`)];
}

export async function findCallQueries(survey: Survey, exporters: Exporter[]): Promise<string[]> {
  const queries: string[] = [];
  for (const exporter of exporters) {
    const { names = [], caller = '', callee = '' } = exporter.calls ?? {};
    for (const name of names.filter((each) => survey.names.includes(each))) {
      // Calls are counted on either side, so the exporter's conditions are not for them.
      const metric = await survey.metric(name, { ...exporter, only: [], except: [] });
      if (!metric?.labels.has(caller) || !metric.labels.has(callee)) continue;
      const summed = aggregate('sum', [caller, callee], select(metric, `${callee}!=""`));
      queries.push(pairs(withFirst(withFirst(summed, 'caller', [caller]), 'callee', [callee])));
    }
  }
  const clients = survey.names.filter(
    (name) => CLIENT_METRIC.test(name) && !/size|bytes/.test(name),
  );
  if (!exporters.includes(APPLICATION) || clients.length === 0) return queries;
  const targets = await survey.metric('up', APPLICATION);
  for (const name of clients) {
    const metric = await survey.metric(name, APPLICATION);
    if (metric) queries.push(...ofClient(metric, targets));
  }
  return queries;
}
