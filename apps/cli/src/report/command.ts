import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { figureListSchema, parseInput } from '@forewarn/contracts';
import { connect, printResult, type JsonOption } from '../server/result.ts';
import { printable } from '../table.ts';
import { reportOn, type Report } from './report.ts';
import { formatReport, markdownReport } from './tables.ts';

interface ReportOptions extends JsonOption {
  figures?: string;
  out?: string;
}

async function write(dir: string, content: Report): Promise<void> {
  // ECharts takes a while to load, and the tables do without it.
  const plots = (await import('./plots.ts')).plotsOf(content);
  await mkdir(dir, { recursive: true });
  for (const [file, svg] of plots) await writeFile(join(dir, file), svg);
  await writeFile(join(dir, 'report.md'), markdownReport(content, [...plots.keys()]));
  console.error(printable(`Wrote ${join(dir, 'report.md')} and ${plots.size} plots.`));
}

export async function report(id: string, options: ReportOptions): Promise<void> {
  const asked = options.figures?.split(/\s*,\s*/);
  const figures = asked && parseInput(figureListSchema, asked, '--figures');
  const client = await connect();
  const sweep = await client.getSweep(id);
  const content = reportOn(
    { ...sweep, figures: figures ?? sweep.figures },
    await client.getLeaderboard(id),
    await client.listExperiments({ sweep: id }),
  );
  if (options.out) await write(options.out, content);
  printResult(options, content, formatReport(content));
}
