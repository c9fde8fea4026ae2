import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { parseModelFile, withSettings } from '@forewarn/scoring';
import { listCaseFiles } from '@forewarn/telemetry';
import { poolSize, ThreadPool } from '@forewarn/threads';
import type { BudgetOptions } from './budget-options.ts';
import { readModelFile } from './model-argument.ts';
import { print } from './print.ts';
import { scoreCase, type CaseOptions, type CaseToScore, type Output } from './score-case.ts';
import scoreThread from './score-thread.ts';
import { readSlo } from './slo-options.ts';
import { printable } from './table.ts';

export interface ScoreOptions extends CaseOptions, BudgetOptions {
  threads?: number;
}

/** Starting and warming up a thread costs about as much as scoring this much telemetry. */
const BYTES_PER_THREAD = 16 << 20;
/** For each thread, at most this many cases are begun and not yet printed. */
const CASES_AHEAD = 2;

/**
 * Node 20 has no compiler between its quickest and its slowest, and would spend a quarter of a short
 * run on optimising, in every thread, code that hardly runs. Later versions do not have this flag.
 */
function optimiseOnlyHotCode(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=500000');
}

async function threadsFor(paths: string[]): Promise<number> {
  const most = poolSize(availableParallelism(), paths.length);
  let bytes = 0;
  for (let i = 0; most > 1 && i < paths.length && bytes < most * BYTES_PER_THREAD; i++)
    // A case that cannot be read is reported in its turn.
    bytes += await listCaseFiles(paths[i]!).then(
      (files) => files.bytes,
      () => 0,
    );
  return poolSize(most, paths.length, bytes / BYTES_PER_THREAD);
}

/** Gives each case's outputs in turn, and fails where one thread would have. */
async function* scoreAll(cases: CaseToScore[], threads: number): AsyncGenerator<[string, Output]> {
  if (threads < 2) {
    for (const each of cases) for await (const output of scoreCase(each)) yield [each.path, output];
    return;
  }
  const pool = new ThreadPool('score-thread', scoreThread, threads);
  function begin(each: CaseToScore): { outputs: Output[]; done: Promise<void> } {
    const outputs: Output[] = [];
    const done = pool.call('score', each, { onEvent: (output) => outputs.push(output) });
    // Its failure waits for its turn.
    done.catch(() => {});
    return { outputs, done };
  }
  const ahead = CASES_AHEAD * threads;
  const begun = cases.slice(0, ahead).map(begin);
  try {
    for (const [i, { path }] of cases.entries()) {
      const { outputs, done } = begun.shift()!;
      await Promise.allSettled([done]);
      if (i + ahead < cases.length) begun.push(begin(cases[i + ahead]!));
      for (const output of outputs) yield [path, output];
      await done;
    }
  } finally {
    await pool.stop();
  }
}

export async function score(
  modelFile: string,
  paths: string[],
  options: ScoreOptions,
): Promise<void> {
  optimiseOnlyHotCode();
  const settings = { ...options, slo: readSlo(options) };
  const trained = withSettings(parseModelFile(await readModelFile(modelFile), modelFile), settings);
  const threads = Math.min(paths.length, options.threads ?? (await threadsFor(paths)));
  const cases = paths.map((path) => ({ trained, path, options }));
  const noted = new Set<string>();
  for await (const [path, output] of scoreAll(cases, threads)) {
    if ('text' in output) await print(output.text);
    else if (!noted.has(output.note)) {
      noted.add(output.note);
      console.error(printable(`note: ${path}: ${output.note}`));
    }
  }
}
