// Prints what decides a test's result besides the workspace's files. Nx hashes it.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** These name servers and data that can change under the same name, so no result is reused. */
const OUTSIDE = /^(DATABASE_URL|REDIS_URL|FOREWARN_ARTIFACTS|FOREWARN_TEST_(?!SERVERS$).*)$/;
const SETTINGS = /^(FOREWARN_|AWS_|OTEL_|FUZZ_|NODE_(PATH|OPTIONS)$|TZ$)/;
/** Tests that need one of these are skipped without it. */
const PROGRAMS = [
  'prometheus',
  'alertmanager',
  'prometheus-alertmanager',
  'victoria-metrics',
  'postgres',
  'redis-server',
  'weed',
];

const variables = Object.entries(process.env).filter(([, value]) => value);
const folders = (process.env.PATH ?? '').split(delimiter);
console.log(
  JSON.stringify([
    variables.some(([name]) => OUTSIDE.test(name)) && randomUUID(),
    variables.filter(([name]) => SETTINGS.test(name)).toSorted(),
    PROGRAMS.filter((name) => folders.some((folder) => existsSync(join(folder, name)))),
    existsSync('node_modules/@tensorflow/tfjs-node'),
    [process.version, process.platform, process.arch],
  ]),
);
