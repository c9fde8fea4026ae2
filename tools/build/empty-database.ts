// Packs an empty PGlite data folder into the file `argv[2]`. A first start unpacks it, which takes a
// tenth of the time and memory that running initdb there would.
import { mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { create } from 'tar';

const file = process.argv[2]!;
const cwd = mkdtempSync(join(tmpdir(), 'forewarn-initdb-'));
await (await PGlite.create(cwd)).close();
await create({ cwd, file: `${file}.part`, gzip: true, portable: true }, ['.']);
renameSync(`${file}.part`, file);
rmSync(cwd, { recursive: true });
