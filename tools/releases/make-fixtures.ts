// Writes the fixtures with a build of the release: tsx tools/releases/make-fixtures.ts RELEASE/dist/cli.js
// They stand for files that users have, so they are made once and never brought up to date.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { mergeConfig } from '@forewarn/contracts';
import { writeCase, writeDataset, type DatasetOptions } from '@forewarn/simulator';
import { create } from 'tar';
import { Deployment } from '@forewarn/servers/deployment.ts';
import {
  BACKUP_ARCHIVE,
  CASE_DIR,
  CULPRIT,
  MODEL_CONFIGS,
  MODEL_NAMES,
  modelPath,
  predictionsPath,
  STORED_PATH,
} from './fixtures.ts';
import { leaveMidAlarm } from './mid-alarm.ts';

const SYSTEM = {
  services: 5,
  stepSeconds: 5,
  tracesPerSecond: 0.3,
} satisfies Partial<DatasetOptions>;
const QUICK = {
  network: { hidden: 8 },
  training: { epochs: 6, windowsPerEpoch: 512, learningRate: 0.02 },
  split: { folds: 2 },
};

const cli = resolve(process.argv[2]!);
const site = new Deployment();
const forewarn = (...args: string[]): string =>
  execFileSync(process.execPath, [cli, ...args], { cwd: site.dir, encoding: 'utf8' });
const writePacked = (path: string, value: unknown): void =>
  writeFileSync(path, gzipSync(JSON.stringify(value)));

try {
  await writeDataset(join(site.dir, 'shop'), { seed: 1, incidents: 10, healthy: 2, ...SYSTEM });
  const caseDir = join(site.dir, 'case');
  const fault = { service: CULPRIT, kind: 'cpu-hog', harmful: true } as const;
  await writeCase(caseDir, { seed: 5, ...SYSTEM, afterFaultSeconds: [330, 330], fault });
  mkdirSync(CASE_DIR, { recursive: true });
  for (const file of readdirSync(caseDir))
    writeFileSync(join(CASE_DIR, `${file}.gz`), gzipSync(readFileSync(join(caseDir, file))));

  for (const name of MODEL_NAMES) {
    const config = mergeConfig(QUICK, MODEL_CONFIGS[name]);
    writeFileSync(join(site.dir, 'config.json'), JSON.stringify(config));
    forewarn('train', 'shop', '--config', 'config.json', '--out', modelPath(name));
    const lines = forewarn('score', modelPath(name), CASE_DIR, '--json').trim().split('\n');
    writePacked(
      predictionsPath(name),
      lines.map((line) => ({ ...JSON.parse(line), case: undefined })),
    );
  }

  writePacked(STORED_PATH, await leaveMidAlarm(cli, site));
  await create(
    { cwd: join(site.dir, 'backup'), file: BACKUP_ARCHIVE, gzip: true, portable: true },
    ['.'],
  );
} finally {
  await site.close();
}
