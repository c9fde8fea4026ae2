// Makes a clone ready to run: installs what is missing, then builds. Needs only Node and npm.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

/** @param {string} script @param {string[]} args */
function run(script, args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [script, ...args], {
    // Nx would start a process for each plugin, and give up on it after seconds on a busy machine.
    env: { ...process.env, NX_ISOLATE_PLUGINS: 'false' },
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (status === 0) return;
  console.error(stdout, stderr);
  process.exit(status ?? 1);
}

/** @param {string} file */
const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const installing = ['ci', 'install'].includes(process.env.npm_command ?? '');
if (!installing && modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.error('Installing dependencies and building. The first time takes about a minute...');
  const flags = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--no-dry-run'];
  run(process.env.npm_execpath ?? 'npm', ['ci', ...flags]);
}
run('node_modules/nx/dist/bin/nx.js', ['run', 'cli:build', '--output-style=static']);
