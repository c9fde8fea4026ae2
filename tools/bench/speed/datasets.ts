// Times `forewarn train` on RCAEval's datasets, from CSV to model file.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, metricsSchema } from '@forewarn/contracts';
import { rounded } from '../timing.ts';

const DATASETS = ['RE1-SS', 'RE1-TT'];
/** Makes a process write its own resource usage to descriptor 3 as it ends. */
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

export function checkDatasets(dir: string): void {
  for (const name of DATASETS)
    if (!existsSync(join(dir, name)))
      throw new InputError(
        `${dir} has no ${name}. --data names a folder that holds ${DATASETS.join(' and ')}.`,
      );
}

function timeTraining(
  dataset: string,
  modelFile: string,
): Record<string, number | null | undefined> {
  const startMs = performance.now();
  const { status, stdout, stderr, output } = spawnSync(
    process.execPath,
    ['--import', REPORT_USAGE, 'dist/cli.js', 'train', dataset, '--out', modelFile, '--json'],
    { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe', 'pipe'] },
  );
  if (status !== 0) throw new InputError(`forewarn train ${dataset} failed:\n${stderr}`);
  const usage: NodeJS.ResourceUsage = JSON.parse(output[3]!);
  const { test } = metricsSchema.parse(JSON.parse(stdout).metrics);
  return {
    seconds: rounded((performance.now() - startMs) / 1000),
    cpuSeconds: rounded((usage.userCPUTime + usage.systemCPUTime) / 1e6),
    peakMiB: Math.round(usage.maxRSS / 1024),
    warned: test?.warned,
    hit1: test?.hit1,
    falseAlarmsPerHour: test?.falseAlarmsPerHour,
  };
}

export function reportDatasets(dir: string, scratch: string): void {
  console.log('\nforewarn train, with its figures on the test cases');
  console.table(
    Object.fromEntries(
      DATASETS.map((name) => [name, timeTraining(join(dir, name), join(scratch, `${name}.json`))]),
    ),
  );
}
