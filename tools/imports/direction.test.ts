import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { folderWith } from '@forewarn/test/folders.ts';
import { expect, test } from 'vitest';

test.each([
  ['apps/cli', '@forewarn/store', true],
  ['libs/registry', '@forewarn/store', true],
  ['libs/store', 'pg', true],
  ['libs/models', '@forewarn/graph', true],
  ['libs/store', '@forewarn/api', false],
  ['libs/graph', '@forewarn/store', false],
  ['libs/graph', '../../store/src/index.ts', false],
  ['libs/graph', 'bullmq', false],
  ['libs/brand-new', '@prisma/client', false],
  // Only libs/pipeline may import libs/evaluation, and no lib may import libs/pipeline.
  ['libs/pipeline', '@forewarn/evaluation', true],
  ['libs/pipeline', '@forewarn/store', false],
  ['libs/live', '@forewarn/scoring', true],
  ['libs/live', '@forewarn/evaluation', false],
  ['libs/scoring', '@forewarn/evaluation', false],
  ['libs/registry', '@forewarn/pipeline', false],
  ['libs/brand-new', '@forewarn/pipeline', false],
])('the linter lets %s import %s: %s', (project, target, allowed) => {
  const cwd = folderWith({
    '.oxlintrc.json': readFileSync('.oxlintrc.json'),
    [`${project}/src/index.ts`]: `import type { A } from '${target}';\nexport type B = A;\n`,
  });
  const { status, stdout } = spawnSync(resolve('node_modules/.bin/oxlint'), {
    cwd,
    encoding: 'utf8',
  });
  expect([status === 0, stdout.includes('no-restricted-imports')]).toEqual([allowed, !allowed]);
});
