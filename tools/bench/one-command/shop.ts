// One shop, watched in every way at once, so that all the ways see the same faults.
import type { Alertmanager } from '@forewarn/servers/alertmanager.ts';
import type { Deployment } from '@forewarn/servers/deployment.ts';
import { freePort, type Server } from '@forewarn/servers/process.ts';
import { servePrometheus, serveScrapingVictoriaMetrics } from '@forewarn/servers/prometheus.ts';
import type { DefaultsSetUp } from '@forewarn/testbed/exporters.ts';
import { SLO } from '@forewarn/testbed/load.ts';
import { ENTRY_SERVICE, SERVICES } from '@forewarn/testbed/shop.ts';

export const POLLED = ['Prometheus 15 s', 'Prometheus 60 s', 'VictoriaMetrics 15 s'] as const;
export const VARIANTS = [...POLLED, 'SDK over gRPC', 'SDK over HTTP'] as const;
export type Variant = (typeof VARIANTS)[number];

/** The scrape interval of the rule that each is held against. The SDK exports metrics every 60 s. */
export const ruleSecondsOf = (variant: Variant): number => (variant.endsWith('15 s') ? 15 : 60);
export const ruleName = (shop: number, scrapeSeconds: number): string =>
  `SloBreached_${shop}_${scrapeSeconds}`;

/** The users' own SLO, over the shortest window that is usual at this scrape interval. */
function sloRule(shop: number, scrapeSeconds: number): object {
  const rate = (part: string, more: string = ''): string =>
    `rate(http_request_duration_seconds_${part}{job="${ENTRY_SERVICE}"${more}}[${scrapeSeconds < 60 ? 1 : 2}m])`;
  return {
    alert: ruleName(shop, scrapeSeconds),
    expr:
      `histogram_quantile(0.9, sum by (le) (${rate('bucket')})) > ${SLO.p90Seconds} or ` +
      `sum(${rate('count', ',status_code=~"5.."')}) / sum(${rate('count')}) > ${SLO.errorRatio}`,
    for: '1m',
  };
}

export interface Scrapers {
  metricsPorts: DefaultsSetUp['metricsPorts'];
  /** In the order of `POLLED`. */
  servers: Server[];
}

export async function startScrapers(
  shop: number,
  node: Server,
  alertmanager: Alertmanager,
): Promise<Scrapers> {
  const metricsPorts = {} as Scrapers['metricsPorts'];
  for (const service of SERVICES) metricsPorts[service] = await freePort();
  const at = (address: string): object => ({ static_configs: [{ targets: [address] }] });
  const scrape_configs = [
    ...SERVICES.map((service) => ({
      job_name: service,
      ...at(`127.0.0.1:${metricsPorts[service]}`),
    })),
    { job_name: 'node', ...at(new URL(node.url).host) },
  ];
  const prometheus = (seconds: number): Promise<Server> =>
    servePrometheus(
      {
        global: { scrape_interval: `${seconds}s`, evaluation_interval: `${seconds}s` },
        scrape_configs,
        rule_files: ['rules.yml'],
        alerting: { alertmanagers: [at(new URL(alertmanager.url).host)] },
      },
      { rules: [sloRule(shop, seconds)] },
    );
  const servers = [
    await prometheus(15),
    await prometheus(60),
    await serveScrapingVictoriaMetrics({ global: { scrape_interval: '15s' }, scrape_configs }),
  ];
  return { metricsPorts, servers };
}

/** Makes a monitor with no setting but its labels and its target, and gives the SDK's variables for it. */
export async function otlpMonitor(
  { client, url }: Deployment,
  shop: number,
  protocol: 'grpc' | 'http',
): Promise<NodeJS.ProcessEnv> {
  const name = `${protocol}-${shop}`;
  const variant: Variant = protocol === 'grpc' ? 'SDK over gRPC' : 'SDK over HTTP';
  await client.createMonitor({
    name,
    targets: ['alertmanager'],
    labels: { variant, shop: `${shop}` },
  });
  const { token } = await client.createToken({ name, scopes: ['ingest'] });
  return {
    OTEL_EXPORTER_OTLP_ENDPOINT: protocol === 'grpc' ? url : `${url}/monitors/${name}`,
    OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${token},forewarn-monitor=${name}`,
  };
}
