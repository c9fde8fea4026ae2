// How fast, and in how much memory, a large traces file is read. It takes the largest size in MB.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { randomLcg } from 'd3-random';
import { build } from 'esbuild';
import type { Measurement } from './read.ts';

const MIN_MEGABYTES_PER_SECOND = 50;
const MAX_MEMORY_MEGABYTES = 1000;
const MAX_TENFOLD_RATIO = 13;

const SERVICES = 40;
const TRACES_PER_SECOND = 50;
/** Traces whose spans are written mixed together, as a collector's batches mix them. */
const TRACES_PER_BATCH = 500;
const HEADER =
  'time,traceID,spanID,serviceName,methodName,operationName,startTimeMillis,startTime,duration,statusCode,parentSpanID\n';

/** Writes simulated spans in RCAEval's columns, and returns how many. */
function writeTraces(file: string, megabytes: number): number {
  const random = randomLcg(0.5);
  const below = (limit: number): number => Math.floor(random() * limit);
  const word = (): string =>
    below(2 ** 32)
      .toString(16)
      .padStart(8, '0');
  let [spans, nowMicroseconds] = [0, 1.7e15];
  appendFileSync(file, HEADER);
  while (statSync(file).size < megabytes * 1e6) {
    const byService = Array.from({ length: SERVICES }, (): string[] => []);
    const call = (trace: string, parent: string, service: number, start: number): number => {
      const id = word() + word();
      let end = start + 200 + below(2000);
      for (let callee = 3 * service + 1; callee <= 3 * service + 3 && callee < SERVICES; callee++)
        if (random() < 0.6) end = call(trace, id, callee, end) + 50;
      const [name, status] = [`service-${service}`, random() < 0.01 ? 14 : 0];
      byService[service]!.push(
        `22:13,${trace},${id},${name},Get,${name}/Get,${Math.floor(start / 1000)},${start},${end - start},${status},${parent}\n`,
      );
      spans++;
      return end;
    };
    for (let i = 0; i < TRACES_PER_BATCH; i++)
      call(word() + word() + word() + word(), '', 0, (nowMicroseconds += 1e6 / TRACES_PER_SECOND));
    appendFileSync(file, byService.flat().join(''));
  }
  return spans;
}

const largest = Number(process.argv[2] ?? 1000);
if (!(largest >= 10)) throw new Error('Give the size of the larger file in MB, at least 10.');
const dir = mkdtempSync(join(tmpdir(), 'forewarn-ingest-'));
try {
  // Bundled as the product is, and run alone, so that the peak memory is the reader's.
  const reader = join(dir, 'read.cjs');
  const entryPoints = ['tools/bench/ingest/read.ts'];
  await build({ entryPoints, outfile: reader, bundle: true, platform: 'node', logLevel: 'error' });
  const [small, large] = [largest / 10, largest].map((size) => {
    const file = join(dir, 'traces.csv');
    const spans = writeTraces(file, size);
    const megabytes = statSync(file).size / 1e6;
    const read: Measurement = JSON.parse(String(execFileSync(process.execPath, [reader, file])));
    rmSync(file);
    if (read.spans !== spans)
      throw new Error(`${spans} spans were written, but ${read.spans} read.`);
    return { megabytes, ...read, megabytesPerSecond: megabytes / read.seconds };
  });
  console.log(`Simulated traces; Node ${process.version}; ${cpus()[0]?.model}`);
  console.table(
    [small!, large!].map((row) =>
      Object.fromEntries(
        Object.entries(row).map(([key, value]) => [key, Number(value.toFixed(1))]),
      ),
    ),
  );
  const ratio = large!.seconds / small!.seconds;
  const checks = {
    [`at least ${MIN_MEGABYTES_PER_SECOND} MB/s`]:
      large!.megabytesPerSecond >= MIN_MEGABYTES_PER_SECOND,
    [`under ${MAX_MEMORY_MEGABYTES} MB of memory`]: large!.peakMegabytes < MAX_MEMORY_MEGABYTES,
    [`ten times the input in at most ${MAX_TENFOLD_RATIO} times as long (${ratio.toFixed(1)})`]:
      ratio <= MAX_TENFOLD_RATIO,
  };
  for (const [check, met] of Object.entries(checks))
    console.log(`${met ? 'met' : 'MISSED'}: ${check}`);
  if (!Object.values(checks).every(Boolean)) process.exitCode = 1;
} finally {
  rmSync(dir, { recursive: true });
}
