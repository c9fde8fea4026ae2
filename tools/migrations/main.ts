// Replays prisma/migrations on a scratch database and compares it with prisma/schema.prisma.
// `check` fails on a difference; `new NAME` writes the difference as a migration.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { migrate, startScratchDatabase } from '@forewarn/store';
import { diffSchema } from './schema-engine.ts';

async function missingSql(): Promise<string | null> {
  const database = await startScratchDatabase();
  try {
    await migrate(database.url);
    return await diffSchema(database.url, readFileSync('prisma/schema.prisma', 'utf8'));
  } finally {
    await database.close();
  }
}

const [command, name = ''] = process.argv.slice(2);
if (command !== 'check' && !(command === 'new' && /^\w+$/.test(name))) {
  console.error(
    'usage: npx nx run migrations:check | npx nx run migrations:new name_in_snake_case',
  );
  process.exit(2);
}

const sql = await missingSql();
if (sql === null) console.log('The migrations match prisma/schema.prisma.');
else if (command === 'new') {
  const stamp = new Date().toISOString().replaceAll(/\D/g, '').slice(0, 14);
  const dir = `prisma/migrations/${stamp}_${name}`;
  mkdirSync(dir);
  writeFileSync(`${dir}/migration.sql`, sql);
  console.log(`Wrote ${dir}/migration.sql`);
} else {
  console.error(`prisma/schema.prisma has changes that no migration makes:\n\n${sql}`);
  process.exitCode = 1;
}
