// Writes the type declarations of "forewarn/client" to dist/types.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const tsc = 'node_modules/typescript/bin/tsc';
execFileSync(process.execPath, [tsc, '-p', 'libs/client'], { stdio: 'inherit' });

// tsc leaves the workspace's import aliases as they are, and a user's project does not know them.
const dir = 'dist/types/client/src';
for (const name of readdirSync(dir)) {
  const text = readFileSync(`${dir}/${name}`, 'utf8');
  writeFileSync(
    `${dir}/${name}`,
    text.replaceAll('@forewarn/contracts', '../../contracts/src/index.ts'),
  );
}
