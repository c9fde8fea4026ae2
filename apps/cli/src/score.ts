import type { Backend } from '@forewarn/contracts';
import { withNearbyReleases } from '@forewarn/dataset';
import { loadScorer, openCase, parseModelFile, withSettings } from '@forewarn/scoring';
import type { BudgetOptions } from './budget-options.ts';
import { readModelFile } from './model-argument.ts';
import { nearbyFile } from './nearby-file.ts';
import { listed } from './option-values.ts';
import { formatChanges } from './prediction-table.ts';
import { print } from './print.ts';
import { readSlo, type SloOptions } from './slo-options.ts';
import { printable } from './table.ts';

export interface ScoreOptions extends SloOptions, BudgetOptions {
  format: 'table' | 'jsonl';
  json?: boolean;
  backend: Backend;
  evidence: boolean;
  system?: string;
  newSystem?: boolean;
  dependencies?: string;
}

export async function score(
  modelFile: string,
  cases: string[],
  options: ScoreOptions,
): Promise<void> {
  const settings = { ...options, slo: readSlo(options) };
  const trained = withSettings(parseModelFile(await readModelFile(modelFile), modelFile), settings);
  const noted = new Set<string>();
  for (const path of cases) {
    const opened = await openCase(trained, path, {
      ...options,
      entryServices: listed(options.entryService),
      dependenciesFile: options.dependencies,
      nearbyDependenciesFile: nearbyFile(path, 'dependencies.csv'),
    });
    const { model, recording, notes } = await withNearbyReleases(
      opened,
      path,
      opened.model.features.mapping,
    );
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
