import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Backend } from '@forewarn/contracts';
import { loadScorer, openCase, parseModelFile } from '@forewarn/pipeline';
import { formatChanges } from './prediction-table.ts';
import { printable } from './table.ts';
import { readUserFile } from './user-file.ts';

export interface ScoreOptions {
  format: 'table' | 'jsonl';
  json?: boolean;
  backend: Backend;
  evidence: boolean;
  system?: string;
  newSystem?: boolean;
  entryService?: string[];
  dependencies?: string;
}

/** Where a case's dataset keeps it: beside the case's files, or up to three folders above. */
const nearbyDependencies = (path: string): string | undefined =>
  ['.', '..', '../..', '../../..']
    .map((up) => resolve(path, up, 'dependencies.csv'))
    .find((file) => existsSync(file));

export async function score(
  modelFile: string,
  cases: string[],
  options: ScoreOptions,
): Promise<void> {
  const trained = parseModelFile(await readUserFile(modelFile), modelFile);
  const noted = new Set<string>();
  for (const path of cases) {
    const { model, recording, notes } = await openCase(trained, path, {
      ...options,
      entryServices: options.entryService,
      dependenciesFile: options.dependencies,
      nearbyDependenciesFile: nearbyDependencies(path),
    });
    for (const note of notes) {
      if (!noted.has(note)) console.error(printable(`note: ${path}: ${note}`));
      noted.add(note);
    }
    const scorer = await loadScorer(model, options);
    const predictions = scorer.score(path, recording);
    if (options.json || options.format === 'jsonl')
      for (const prediction of predictions)
        await print(JSON.stringify({ case: path, ...prediction }));
    else await print(`${printable(path)}\n${formatChanges(predictions)}\n`);
    scorer.dispose();
  }
}

async function print(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}
