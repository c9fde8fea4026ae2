// Rebuilds starter.json. See docs/starter.md.
import { writeFile } from 'node:fs/promises';
import { serialiseModel } from '@forewarn/scoring';
import { Command } from 'commander';
import { trainStarter } from './recipe.ts';

const command = new Command('npm run starter --')
  .argument('<dataset...>', "folders of labelled cases, such as RCAEval's subsets")
  .option('--systems <n>', 'how many systems to simulate', Number, 1500)
  .option('--epochs <n>', "default: the recipe's", Number)
  .option('--out <file>', 'where to write the model', 'starter.json')
  .parse();
const { systems, epochs, out } = command.opts<{ systems: number; epochs?: number; out: string }>();

const model = await trainStarter({
  datasets: command.args,
  systems,
  training: epochs ? { epochs } : {},
  log: (message) => console.error(`${Math.round(process.uptime())} s: ${message}`),
});
await writeFile(out, serialiseModel(model));
