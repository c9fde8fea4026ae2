// What each source file refers to. Nx's own analysis needs a compiler API that TypeScript 7 lacks.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parseSync } from 'oxc-parser';

const PROJECT_FOLDERS = ['apps', 'libs', 'tools'];

/** Where the programs that code starts from dist/ come from. A thread is imported for its type. */
const BUILT_FROM = {
  'dist/cli.js': 'apps/cli/src/main.ts',
  'dist/worker.js': 'apps/worker/src/main.ts',
  'dist/console': 'apps/console/src/main.tsx',
};

/**
 * @typedef {object} References Paths from the workspace's root.
 * @property {string[]} code The source files that a file imports, or runs from dist/.
 * @property {string[]} named The files and folders that it names in a string, and so may read.
 */

/** @param {string} file @param {string} text @returns {string[]} */
function importsOf(file, text) {
  const { staticImports, staticExports, dynamicImports } = parseSync(file, text).module;
  return [
    ...staticImports.map(({ moduleRequest }) => moduleRequest.value),
    ...staticExports.flatMap(({ entries }) => entries.map((e) => e.moduleRequest?.value ?? '')),
    ...dynamicImports.map(({ moduleRequest: { start, end } }) => text.slice(start + 1, end - 1)),
  ];
}

/** @param {string} specifier @param {string} from @param {Record<string, [string]>} paths */
function resolveImport(specifier, from, paths) {
  if (specifier.startsWith('.')) return posix.join(from, '..', specifier);
  const [scope, name, ...rest] = specifier.split('/');
  const target = paths[specifier]?.[0] ?? paths[`${scope}/${name}/*`]?.[0];
  return target && posix.normalize(target.replace('*', rest.join('/')));
}

/** @param {string} root @returns {Map<string, References>} */
export function readReferences(root) {
  const { paths } = JSON.parse(
    readFileSync(join(root, 'tsconfig.base.json'), 'utf8'),
  ).compilerOptions;
  const inProjects = PROJECT_FOLDERS.flatMap((top) =>
    readdirSync(join(root, top), { recursive: true, encoding: 'utf8' })
      .map((file) => `${top}/${file.replaceAll('\\', '/')}`)
      .filter((file) => !/\/(generated|node_modules)(\/|$)/.test(file)),
  );
  const notInputs = [...PROJECT_FOLDERS, 'dist', 'node_modules', '.git', '.nx', '.forewarn'];
  const outside = new Set(readdirSync(root).filter((name) => !notInputs.includes(name)));
  const known = new Set(inProjects);

  /** @param {string} file @returns {References} */
  function referencesOf(file) {
    const text = readFileSync(join(root, file), 'utf8');
    const strings = text.match(/(?<=['"`])[\w.-]+(\/[\w.-]+)*(?=['"`/])/g) ?? [];
    const code = [
      ...importsOf(file, text).map((specifier) => resolveImport(specifier, file, paths)),
      ...strings.map((string) => BUILT_FROM[string.split('/', 2).join('/')]),
    ];
    const named = strings.flatMap((string) => {
      const [top] = string.split('/');
      if (outside.has(top)) return top;
      return /\.|\//.test(string) ? [string, posix.join(file, '..', string)] : [];
    });
    return {
      code: code.filter((path) => known.has(path)),
      named: named.filter((path) => known.has(path) || outside.has(path)),
    };
  }

  const sources = inProjects.filter((file) => /\.(tsx?|mjs)$/.test(file));
  return new Map(sources.map((file) => [file, referencesOf(file)]));
}

/** `files`, and all that they lead to. @param {Map<string, References>} references @param {string[]} files */
export function reach(references, files) {
  const reached = new Set(files);
  for (const file of reached) {
    const { code = [], named = [] } = references.get(file) ?? {};
    for (const next of [...code, ...named]) reached.add(next);
  }
  return [...reached];
}
