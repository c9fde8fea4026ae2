// Real monitoring on loopback, with its default settings but for what it scrapes.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, startProcess, type Server } from './process.ts';

/** Runs a program in a new folder that holds `files`, each as JSON, which is also YAML. */
async function serve(
  program: string,
  flagsFor: (address: string) => string[],
  ready: RegExp,
  files: Record<string, object> = {},
): Promise<Server> {
  const cwd = mkdtempSync(join(tmpdir(), `forewarn-${program}-`));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(cwd, name), JSON.stringify(content));
  const address = `127.0.0.1:${await freePort()}`;
  const running = await startProcess(program, flagsFor(address), ready, { cwd });
  return {
    url: `http://${address}`,
    async close() {
      await running.stop('SIGKILL');
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}

/** `config` may name `rules.yml`, which holds `rules`. `dataDir` outlives the server. */
export const servePrometheus = (
  config: object,
  { rules = [], dataDir = 'data' }: { rules?: object[]; dataDir?: string } = {},
): Promise<Server> =>
  serve(
    'prometheus',
    (address) => [
      '--config.file=config.yml',
      `--storage.tsdb.path=${dataDir}`,
      `--web.listen-address=${address}`,
    ],
    /Server is ready/,
    { 'config.yml': config, 'rules.yml': { groups: [{ name: 'slo', rules }] } },
  );

export const serveScrapingVictoriaMetrics = (config: object): Promise<Server> =>
  serve(
    'victoria-metrics',
    (address) => [
      '-promscrape.config=config.yml',
      '-storageDataPath=data',
      `-httpListenAddr=${address}`,
    ],
    /started VictoriaMetrics/,
    { 'config.yml': config },
  );

export const serveNodeExporter = (): Promise<Server> =>
  serve(
    'prometheus-node-exporter',
    (address) => [`--web.listen-address=${address}`],
    /Listening on/,
  );
