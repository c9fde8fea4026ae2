import { InputError } from '@forewarn/contracts';
import type { PrometheusAccess } from '@forewarn/sources';
import type { Command } from 'commander';
import { readSecret, repeated } from './option-values.ts';
import { readUserFile } from './user-file.ts';

/** What to ask a Prometheus, and how to be let in. */
export interface PrometheusOptions {
  preset?: string[];
  queries?: string;
  namespace?: string[];
  label?: string[];
  rateWindow?: string;
  tokenFile?: string;
  user?: string;
  passwordFile?: string;
  header?: string[];
  headerFile?: string;
  caFile?: string;
}

export function withPrometheusOptions(command: Command): Command {
  return command
    .option(
      '--preset <names>',
      'read only these: application, cadvisor, kubeletstats, kube-state-metrics, istio, linkerd, span-metrics, service-graph, node-exporter',
      repeated,
    )
    .option('--queries <file>', 'your own queries, in YAML')
    .option('--namespace <names>', 'read only these Kubernetes namespaces', repeated)
    .option('--label <name=value>', 'read only series with this label (repeatable)', repeated)
    .option(
      '--rate-window <duration>',
      'at least two scrapes (default: discovered; 2m with --preset or --queries)',
    )
    .option('--token-file <file>', 'a bearer token; or set FOREWARN_PROMETHEUS_TOKEN')
    .option('--user <name>', 'the user for basic auth')
    .option('--password-file <file>', 'its password; or set FOREWARN_PROMETHEUS_PASSWORD')
    .option('--header <name:value>', 'a header, such as X-Scope-OrgID (repeatable)', repeated)
    .option('--header-file <file>', 'headers, one a line; or set FOREWARN_PROMETHEUS_HEADERS')
    .option('--ca-file <file>', "the PEM certificate of the server's authority");
}

async function readHeaders(options: PrometheusOptions): Promise<PrometheusAccess['headers']> {
  const text = await readSecret(options.headerFile, 'FOREWARN_PROMETHEUS_HEADERS');
  const lines = text?.split('\n').filter((line) => line.trim()) ?? [];
  const headers = new Map<string, string>();
  for (const line of [...lines, ...(options.header ?? [])]) {
    const [, name, value] = /^([\w.-]+)\s*[:=](.*)$/s.exec(line.trim()) ?? [];
    if (!name) throw new InputError('write each header as "Name: value".');
    if (headers.has(name)) throw new InputError(`the header ${name} is given twice. Give it once.`);
    headers.set(name, value!.trim());
  }
  return headers.size > 0 ? Object.fromEntries(headers) : undefined;
}

export async function readAccess(
  url: string,
  options: PrometheusOptions,
): Promise<PrometheusAccess> {
  return {
    url,
    token: await readSecret(options.tokenFile, 'FOREWARN_PROMETHEUS_TOKEN'),
    user: options.user,
    password: await readSecret(options.passwordFile, 'FOREWARN_PROMETHEUS_PASSWORD'),
    headers: await readHeaders(options),
    ca: options.caFile && String(await readUserFile(options.caFile)),
  };
}
