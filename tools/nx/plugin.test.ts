import { execFileSync } from 'node:child_process';
import { folderWith } from '@forewarn/test/folders.ts';
import { expect, test } from 'vitest';
import { createDependencies, createNodes } from './plugin.mjs';

const ROOTS = ['libs/a', 'libs/b', 'libs/c', 'libs/d', 'apps/cli', 'tools/test'];
const paths = {
  ...Object.fromEntries([...'abcd'].map((n) => [`@forewarn/${n}`, [`./libs/${n}/src/index.ts`]])),
  '@forewarn/test/*': ['./tools/test/*'],
};

function analyse() {
  const workspaceRoot = folderWith({
    'tsconfig.base.json': JSON.stringify({ compilerOptions: { paths } }),
    'prisma/schema.prisma': '',
    'libs/a/src/index.ts': "// import '@forewarn/d';\nexport const dir = 'prisma/migrations';",
    'libs/a/test/a.test.ts': "import '@forewarn/test/folders.ts';",
    'libs/b/src/index.ts': "export type { A } from '@forewarn/a';",
    'libs/c/src/index.ts': "// é\nawait import('@forewarn/b');",
    'libs/d/src/index.ts': '',
    'libs/d/test/d.test.ts': "import '@forewarn/test/cli.ts';",
    'apps/cli/src/main.ts': "import type { C } from '@forewarn/c';",
    'tools/test/setup.ts': '',
    'tools/test/folders.ts': '',
    'tools/test/cli.ts': "export const CLI = 'dist/cli.js';",
  });
  const files = ROOTS.map((root) => `${root}/project.json`);
  const nodes = createNodes[1](files, undefined, { workspaceRoot });
  const projects = Object.fromEntries(ROOTS.map((root) => [root, { root }]));
  return {
    nodes: Object.assign({}, ...nodes.map(([, { projects }]) => projects)),
    edges: createDependencies(undefined, { projects }),
  };
}

test('each kind of import is an edge, and so is running the CLI, but not a comment or a test', () => {
  expect(analyse().edges.map(({ source, target }) => `${source} > ${target}`)).toEqual([
    'apps/cli > libs/c',
    'libs/b > libs/a',
    'libs/c > libs/b',
    'tools/test > apps/cli',
  ]);
});

test('the inputs of tests are what they import, run and read, and nothing else', () => {
  const { nodes } = analyse();
  const folders = (root) =>
    nodes[root].targets.test.inputs.flatMap(
      (input) => /^\{workspaceRoot\}\/(.*)\/\*\*\/\*$/.exec(input)?.[1] ?? [],
    );
  expect(folders('libs/a')).toEqual(['prisma', 'tools/test']);
  expect(folders('libs/d').join(' ')).toBe('apps/cli libs/a libs/b libs/c prisma tools/test');
});

test('a result is reused only with the same settings, and never with an outside server', () => {
  const print = (env) =>
    String(execFileSync(process.execPath, ['tools/nx/test-environment.mjs'], { env }));
  expect(print({ EDITOR: 'vi' })).toBe(print({}));
  expect(print({ FOREWARN_TEST_SERVERS: '1' })).not.toBe(print({}));
  expect(print({ DATABASE_URL: 'a' })).not.toBe(print({ DATABASE_URL: 'a' }));
});
