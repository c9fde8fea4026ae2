// Checks the types of the project in the folder `argv[2]`: its share of what tsconfig.json includes.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';

const root = process.argv[2];
const include = root.startsWith('tools/') ? [root] : [`${root}/src`, `${root}/*.ts`];
const config = `.nx/tsconfig/${root.replace('/', '-')}.json`;
mkdirSync('.nx/tsconfig', { recursive: true });
writeFileSync(
  config,
  JSON.stringify({ extends: resolve('tsconfig.json'), include: include.map((p) => resolve(p)) }),
);
const tsc = ['node_modules/typescript/bin/tsc', '--project', config];
process.exitCode = spawnSync(process.execPath, tsc, { stdio: 'inherit' }).status ?? 1;
