// Hashes the science libs, so that a stage computed by other code is never reused.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';

const SOURCES = [
  'contracts/src',
  'telemetry/src',
  'features/src',
  'dataset/src',
  'graph/src',
  'kernels/src',
  'kernels/assembly',
  'models/src',
  'scoring/src',
  'evaluation/src',
  'pipeline/src',
];

const hash = createHash('sha256');
for (const folder of SOURCES) {
  const files = readdirSync(`libs/${folder}`, { recursive: true, encoding: 'utf8' });
  // The API's contracts have no bearing on what a stage computes.
  for (const file of files.filter((name) => /^(?!api\b).*\.ts$/.test(name)).toSorted())
    hash.update(`${folder}/${file}\0`).update(readFileSync(`libs/${folder}/${file}`));
}
mkdirSync('libs/pipeline/generated', { recursive: true });
writeFileSync(
  'libs/pipeline/generated/science-hash.ts',
  `export const SCIENCE_HASH: string = '${hash.digest('hex')}';\n`,
);
