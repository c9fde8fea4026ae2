// Each machine that node-exporter describes is a service of its own, named `host-NAME`.
import type { Exporter } from '@forewarn/telemetry';
import { aggregate, relabel, selector } from '../promql.ts';
import type { MetricQuery } from '../queries.ts';
import { SERVICE } from './by-service.ts';
import type { Metric, Sampling, Survey } from './survey.ts';

export const NODE_EXPORTER: Exporter = {
  name: 'node-exporter',
  service: ['instance'],
  // No series has this label, so a namespace leaves the machines out.
  namespaceLabel: 'node_namespace',
  signals: [],
};

const CPU = 'node_cpu_seconds_total';
const [TOTAL, AVAILABLE] = ['node_memory_MemTotal_bytes', 'node_memory_MemAvailable_bytes'];
const [FREE, SIZE] = ['node_filesystem_avail_bytes', 'node_filesystem_size_bytes'];
const [READ, WRITTEN] = ['node_disk_read_bytes_total', 'node_disk_written_bytes_total'];
/** File systems that are memory, or images that are always full. */
const DISKS = 'fstype!~"tmpfs|ramfs|squashfs|iso9660|erofs|nsfs|fuse.*"';

export interface Hosts extends Metric {
  sampling: Sampling;
  /** Of node-exporter's metrics that the server has. */
  names: string[];
}

export async function findHosts(survey: Survey): Promise<Hosts | undefined> {
  const names = survey.names.filter((name) => name.startsWith('node_'));
  const name = [CPU, TOTAL, SIZE].find((each) => names.includes(each));
  const metric = name && (await survey.metric(name, NODE_EXPORTER));
  return metric ? { ...metric, names, sampling: await survey.sampling(metric) } : undefined;
}

export function hostQueries({ names, matchers }: Hosts, windowSeconds: number): MetricQuery[] {
  const level = (name: string, ...more: string[]): string => selector(name, [...more, ...matchers]);
  const rate = (name: string, ...more: string[]): string =>
    `rate(${level(name, ...more)}[${windowSeconds}s])`;
  /** Two jobs or two servers may scrape one machine. */
  const sum = (vector: string, ...parts: string[]): string =>
    aggregate('sum', ['instance'], aggregate('max', ['instance', ...parts], vector));
  const queries: [kind: string, needs: string[], vector: string][] = [
    // It has no limit, since any batch job may use all of it, and hurt nobody.
    ['cpu', [CPU], sum(rate(CPU, 'mode!~"idle|iowait|steal"'), 'cpu', 'mode')],
    ['mem', [TOTAL, AVAILABLE], `${level(TOTAL)} - ${level(AVAILABLE)}`],
    ['mem-limit', [TOTAL], level(TOTAL)],
    // The share of the fullest file system that is in use.
    ['disk', [FREE, SIZE], `1 - ${level(FREE, DISKS)} / (${level(SIZE)} > 0)`],
    ['disk-limit', [FREE, SIZE], `${level(SIZE, DISKS)} * 0 + 1`],
    ['diskio', [READ, WRITTEN], sum(`${rate(READ)} + ${rate(WRITTEN)}`, 'device')],
  ];
  const byHost = (vector: string): string =>
    aggregate('max', [SERVICE], relabel(vector, SERVICE, 'instance', ['(.+?)(:\\d+)?', 'host-$1']));
  return queries
    .filter(([, needs]) => needs.every((name) => names.includes(name)))
    .map(([kind, , vector]) => ({ kind, promql: [byHost(vector)] }));
}
