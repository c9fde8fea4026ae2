// Gives each project its edges, targets and inputs, from what its files refer to as Nx starts.
import { statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { reach, readReferences } from './references.mjs';

/** @param {string} path */
const projectOf = (path) => path.split('/', 2).join('/');
/** @param {string} file */
const isTest = (file) => /^(apps|libs)\/[^/]+\/test\/|\.test\.ts$/.test(file);

/** @type {ReturnType<typeof readReferences>} Nx asks for the nodes first, and then for the edges. */
let references;

/** The inputs of a target that runs `files`: whatever they reach. @param {string[]} files */
function inputsOf(workspaceRoot, root, files) {
  const reached = new Set(reach(references, files).map(projectOf));
  reached.delete(root);
  return [...reached].toSorted().flatMap((path) => {
    const input = `{workspaceRoot}/${path}`;
    if (!statSync(join(workspaceRoot, path)).isDirectory()) return input;
    return [`${input}/**/*`, `!${input}/test/**/*`, `!${input}/**/*.test.ts`];
  });
}

/** @param {string} workspaceRoot @param {string} root */
function describeProject(workspaceRoot, root) {
  const files = [...references.keys()].filter((file) => projectOf(file) === root);
  const sources = files.filter((file) => !isTest(file));
  const tests = files.filter(isTest);
  const generated = ['generate', '^generate'];
  const targets = {
    lint: {
      command: `oxlint --deny-warnings ${root} && prettier --check --log-level warn ${root}`,
      cache: true,
      inputs: [
        'default',
        'sources',
        '{workspaceRoot}/.{oxlintrc.json,prettierrc.json,prettierignore}',
      ],
    },
    // A project that ships as part of the CLI's bundle has only generated code to build.
    build: { executor: 'nx:noop', dependsOn: generated, inputs: ['sources'] },
  };
  if (sources.some((file) => /\.tsx?$/.test(file)))
    targets.typecheck = {
      command: `node tools/nx/typecheck.mjs ${root}`,
      cache: true,
      dependsOn: generated,
      inputs: [
        'sources',
        '{workspaceRoot}/tsconfig.json',
        '{workspaceRoot}/tools/nx/typecheck.mjs',
      ],
    };
  if (tests.some((file) => file.endsWith('.test.ts')))
    targets.test = {
      command: `vitest run ${root}/`,
      cache: true,
      dependsOn: [{ projects: ['cli'], target: 'build' }],
      inputs: [
        'default',
        'bundler',
        '{workspaceRoot}/vitest.config.ts',
        ...inputsOf(workspaceRoot, root, [...files, 'tools/test/setup.ts']),
        { runtime: 'node tools/nx/test-environment.mjs' },
      ],
    };
  const own = ['{projectRoot}/**/*', '!{projectRoot}/test/**/*', '!{projectRoot}/**/*.test.ts'];
  const namedInputs = { sources: [...own, 'workspace', ...inputsOf(workspaceRoot, root, sources)] };
  return { namedInputs, targets };
}

export const name = 'forewarn';

/** @type {import('nx/src/devkit-exports').CreateNodes} */
export const createNodes = [
  '{apps,libs,tools}/*/project.json',
  (projectFiles, _options, { workspaceRoot }) => {
    references = readReferences(workspaceRoot);
    return projectFiles.map((file) => {
      const root = posix.dirname(file);
      return [file, { projects: { [root]: describeProject(workspaceRoot, root) } }];
    });
  },
];

/**
 * What only tests use is an input of their target, and no edge. As edges, such uses would join
 * nearly all projects in one circle.
 * @type {import('nx/src/devkit-exports').CreateDependencies}
 */
export function createDependencies(_options, { projects }) {
  const names = new Map(Object.entries(projects).map(([name, { root }]) => [root, name]));
  return [...references]
    .filter(([file]) => !isTest(file) && projectOf(file) !== 'tools/nx')
    .flatMap(([sourceFile, { code }]) =>
      code.map((file) => ({
        source: names.get(projectOf(sourceFile)),
        target: names.get(projectOf(file)),
        sourceFile,
        type: 'static',
      })),
    )
    .filter(({ source, target }) => source && target && source !== target);
}
