import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { folderWith } from '@forewarn/test/folders.ts';
import { expect, test } from 'vitest';

const importing = (target) => `import type { B } from '${target}';\nexport type A = B;\n`;

/** Each broken rule, as its file and its name. */
function lint(files) {
  const cwd = folderWith({ '.oxlintrc.json': readFileSync('.oxlintrc.json'), ...files });
  const { stdout } = spawnSync(resolve('node_modules/.bin/oxlint'), ['--format=json'], { cwd });
  return JSON.parse(stdout).diagnostics.map(({ filename, code }) => `${filename} ${code}`);
}

/** Takes rows of a folder, what a file in it imports, and whether it may. */
function expectAllowed(rows) {
  const broken = lint(
    Object.fromEntries(rows.map(([dir, target], i) => [`${dir}/${i}.ts`, importing(target)])),
  );
  const isAllowed = (dir, i) => !broken.includes(`${dir}/${i}.ts eslint(no-restricted-imports)`);
  expect(rows.map(([dir, target], i) => [dir, target, isAllowed(dir, i)])).toEqual(rows);
}

test('the linter keeps imports pointing one way', () => {
  const rows = [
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
    ['libs/live', '@forewarn/server', false],
  ];
  expectAllowed(rows.map(([project, ...rest]) => [`${project}/src`, ...rest]));
});

test("the linter keeps tools and tests out of other projects' files", () => {
  expectAllowed([
    ['tools/bench/speed', '../check.ts', true],
    ['tools/bench/speed', '@forewarn/servers/cli.ts', true],
    ['tools/bench/speed', '../../servers/cli.ts', false],
    ['tools/bench/speed', '../../../libs/models/src/batch.ts', false],
    ['tools/test', '../servers/cli.ts', false],
    ['libs/graph/test', '../src/hybrid.ts', true],
    ['libs/graph/test', '../../models/src/batch.ts', false],
  ]);
});

test('the linter refuses a circle, even of types', () => {
  const files = { 'libs/a/src/a.ts': importing('./b.ts'), 'libs/a/src/b.ts': importing('./a.ts') };
  expect(lint(files)).toContain('libs/a/src/a.ts import(no-cycle)');
});
