// Who calls whom: from a mesh or a service graph, or from what applications count of their own calls.
import type { Exporter } from '@forewarn/telemetry';
import { aggregate, relabel, withFirst, withService } from '../promql.ts';
import { CALLEE_NAMESPACE } from '../queries.ts';
import { namingOf, present, select } from './by-service.ts';
import { copied, placingOf } from './placing.ts';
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

/** And it is in the namespace `shop`, if a `cart` is known there. */
const SECOND_NAME = ['(?:\\w+://)?/?[^.:/]*\\.?([^.:/]*).*', '$1'] as const;

const pairs = (vector: string, kept: string[]): string =>
  aggregate('sum', ['caller', 'callee', ...kept], vector);

function ofClient(metric: Metric, targets: Metric | undefined): string[] {
  const [hosts, ports] = [present(metric, HOST_LABELS), present(metric, PORT_LABELS)];
  if (hosts.length === 0) return [];
  const { read, kept, rewritten } = placingOf(metric, APPLICATION);
  const summed = rewritten(
    aggregate('sum', [...namingOf(metric), ...read, ...hosts, ...ports], select(metric)),
  );
  const calls = withFirst(withService(summed, 'caller', metric.serviceLabels), 'callee', hosts);
  const placed = relabel(calls, CALLEE_NAMESPACE, 'callee', SECOND_NAME);
  const byName = pairs(relabel(placed, 'callee', 'callee', FIRST_NAME), [
    ...kept,
    CALLEE_NAMESPACE,
  ]);
  if (!targets || ports.length === 0) return [byName];
  // An address may also be one that Prometheus scrapes.
  const addressed = `label_join(${calls},"instance",":","callee","${ports[0]}")`;
  const scraped = aggregate('max', [...namingOf(targets), 'instance'], select(targets));
  const owners = `topk by (instance) (1, ${withService(scraped, 'callee', targets.serviceLabels)})`;
  const out = aggregate('sum', ['caller', 'instance', ...kept], addressed);
  return [byName, pairs(`${out} * on (instance) group_left (callee) ${owners}`, kept)];
}

export async function findCallQueries(survey: Survey, exporters: Exporter[]): Promise<string[]> {
  const queries: string[] = [];
  for (const exporter of exporters) {
    const {
      names = [],
      caller = '',
      callee = '',
      callerPlacedBy,
      calleePlacedBy = [],
    } = exporter.calls ?? {};
    for (const name of names.filter((each) => survey.names.includes(each))) {
      // Calls are counted on either side, so the exporter's conditions are not for them.
      const metric = await survey.metric(name, { ...exporter, only: [], except: [] });
      if (!metric?.labels.has(caller) || !metric.labels.has(callee)) continue;
      const { read, kept, rewritten } = placingOf(metric, {
        ...exporter,
        placedBy: callerPlacedBy,
      });
      const called = present(metric, calleePlacedBy);
      let vector = rewritten(
        aggregate('sum', [caller, callee, ...read, ...called], select(metric, `${callee}!=""`)),
      );
      if (called.length > 0) vector = copied(vector, CALLEE_NAMESPACE, called);
      const named = withFirst(withFirst(vector, 'caller', [caller]), 'callee', [callee]);
      queries.push(pairs(named, called.length > 0 ? [...kept, CALLEE_NAMESPACE] : kept));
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
