// Hashes what the stages and tasks run, so that a result of other code is never reused.
import { mkdirSync, writeFileSync } from 'node:fs';
import { codeHash } from './code-hash.ts';

const hash = await codeHash(process.cwd(), [
  'libs/pipeline/src/stages.ts',
  'libs/pipeline/src/tasks/index.ts',
]);
mkdirSync('libs/pipeline/generated', { recursive: true });
writeFileSync(
  'libs/pipeline/generated/science-hash.ts',
  `export const SCIENCE_HASH: string = '${hash}';\n`,
);
