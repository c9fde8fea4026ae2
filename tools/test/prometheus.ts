import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { request } from 'node:https';
import { readFileSync } from 'node:fs';
import { writeCertificate } from './certificate.ts';
import { folderWith } from './folders.ts';
import { remoteWriteBody, type NativeHistogram } from './remote-write.ts';

/** With FOREWARN_TEST_SERVERS=1, a missing server fails its tests instead of skipping them. */
export const testsPrometheus =
  process.env.FOREWARN_TEST_SERVERS === '1' || !spawnSync('prometheus', ['--version']).error;

const USER = 'sre';
const PASSWORD = 'p@ss/w0rd';
const PASSWORD_BCRYPT = '$2b$04$04lO3Uw55hobsIIxE2fvvu46ybHFz8X3r7pejdXKhPcXlWFylPvNi';

export interface TestPrometheus {
  url: string;
  user: string;
  password: string;
  caFile: string;
  /** Native histograms have no text form, so they cannot be among the samples. */
  writeHistograms(series: NativeHistogram[]): Promise<void>;
  stop(): Promise<void>;
}

/**
 * A real Prometheus on loopback, behind TLS and basic auth, holding these OpenMetrics samples.
 * It scrapes `target`, a host and port, each second.
 */
export async function startPrometheus(samples: string[], target?: string): Promise<TestPrometheus> {
  const cwd = folderWith({
    'samples.txt': `${samples.join('\n')}\n# EOF\n`,
    'prometheus.yml': JSON.stringify({
      global: { scrape_interval: '1s' },
      scrape_configs: [{ job_name: 'test', static_configs: [{ targets: target ? [target] : [] }] }],
    }),
    'web.yml': JSON.stringify({
      tls_server_config: { cert_file: 'cert.pem', key_file: 'key.pem' },
      basic_auth_users: { [USER]: PASSWORD_BCRYPT },
    }),
  });
  const run = (program: string, args: string): unknown =>
    execFileSync(program, args.split(' '), { cwd, stdio: 'pipe' });
  run('promtool', 'tsdb create-blocks-from openmetrics --max-block-duration=200h samples.txt data');
  writeCertificate(cwd);
  const flags = [
    '--config.file=prometheus.yml',
    '--web.config.file=web.yml',
    '--storage.tsdb.path=data',
    '--web.enable-remote-write-receiver',
    '--enable-feature=native-histograms',
    '--web.listen-address=127.0.0.1:0',
  ];
  const server = spawn('prometheus', flags, { cwd, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(server, 'exit');
  const address = await new Promise<string>((resolve, reject) => {
    let log = '';
    server.stderr.on('data', (chunk) => {
      log += chunk;
      const listening = /Listening on.* address=(127\.0\.0\.1:\d+)/.exec(log);
      if (listening && log.includes('Server is ready')) resolve(listening[1]!);
    });
    exited.then(() => reject(new Error(`Prometheus exited:\n${log}`)), reject);
  });
  return {
    url: `https://${address}`,
    user: USER,
    password: PASSWORD,
    caFile: join(cwd, 'cert.pem'),
    async writeHistograms(series) {
      const ca = readFileSync(join(cwd, 'cert.pem'));
      const options = { method: 'POST', auth: `${USER}:${PASSWORD}`, ca };
      const sent = request(`https://${address}/api/v1/write`, options).end(remoteWriteBody(series));
      const [reply] = await once(sent, 'response');
      if (reply.statusCode !== 204) throw new Error(String(await reply.toArray()));
    },
    async stop() {
      server.kill();
      await exited;
    },
  };
}
