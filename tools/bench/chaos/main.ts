// Checks that sweeps survive failures. docs/figures.md describes what is done to them.
import { parseArgs } from 'node:util';
import { randomLcg } from 'd3-random';
import { fullDisk, pausedWorker } from './faults.ts';
import { WORKERS } from './random-kills.ts';
import { adaptiveSweepWithKills, randomSweepWithKills, undisturbedResults } from './sweeps.ts';
import { chosen, MODES, withSite } from '../modes.ts';

const { values } = parseArgs({
  options: {
    mode: { type: 'string' },
    only: { type: 'string' },
    seed: { type: 'string', default: '1' },
  },
});
const modes = chosen(values.mode, MODES);
const parts = chosen(values.only, ['random', 'adaptive', 'pause', 'disk']);
const random = randomLcg(Number(values.seed));

console.log('All data is simulated.');
const undisturbed = parts.includes('random') ? await undisturbedResults() : undefined;
for (const mode of modes) {
  console.log(`\n${mode}`);
  await withSite({ mode, workers: WORKERS }, async (site) => {
    if (undisturbed) await randomSweepWithKills(site, undisturbed, random);
    if (parts.includes('adaptive')) await adaptiveSweepWithKills(site, random);
    if (parts.includes('pause')) await pausedWorker(site);
  });
  if (parts.includes('disk')) await fullDisk(mode);
}
