// Bundles Forewarn's own code into dist/. Dependencies stay in node_modules.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { build, type Plugin } from 'esbuild';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/**
 * Before Node imports a CommonJS package it scans it for exports, which for TensorFlow.js takes longer
 * than loading it. Every thread that runs a model would pay that, so the bundle requires it instead.
 */
const requireTensorFlow: Plugin = {
  name: 'require-tensorflow',
  setup({ onResolve, onLoad }) {
    const namespace = 'required';
    onResolve({ filter: /^@tensorflow\// }, ({ path }) => ({ path, namespace }));
    onResolve({ filter: /^loader$/, namespace }, ({ path }) => ({ path, namespace }));
    onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents:
        path === 'loader'
          ? "import { createRequire } from 'node:module'; export const load = createRequire(import.meta.url);"
          : `module.exports = require('loader').load('${path}');`,
    }));
  },
};

const threads = ['apps', 'libs']
  .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => `${top}/${file}`))
  .filter((file) => /\/src\/.*-thread\.ts$/.test(file));

const { metafile } = await build({
  entryPoints: {
    cli: 'apps/cli/src/main.ts',
    client: 'libs/client/src/index.ts',
    worker: 'apps/worker/src/main.ts',
    ...Object.fromEntries(threads.map((file) => [basename(file, '.ts'), file])),
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: Object.keys(dependencies),
  plugins: [requireTensorFlow],
  logLevel: 'warning',
  metafile: true,
});

// A chunk is named by its content, so those of earlier builds would pile up, and be packed.
for (const file of readdirSync('dist').map((name) => `dist/${name}`))
  if (file.endsWith('.js') && !metafile.outputs[file]) rmSync(file);

// Only these files of Swagger UI ship, so that users do not install the rest.
for (const file of ['swagger-ui-bundle.js', 'swagger-ui.css', 'LICENSE', 'NOTICE'])
  cpSync(`node_modules/swagger-ui-dist/${file}`, `dist/swagger-ui/${file}`);

// initdb runs once, so V8's optimising of its WebAssembly would only double its time.
const emptyDatabase = `dist/empty-database-${dependencies['@electric-sql/pglite']}.tar.gz`;
if (!existsSync(emptyDatabase))
  execFileSync(process.execPath, [
    '--liftoff-only',
    '--import=tsx',
    'tools/build/empty-database.ts',
    emptyDatabase,
  ]);
