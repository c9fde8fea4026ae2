import { access, constants } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { aboutAsJson, alarmsAsJson, headlines, stateOf, type Backtest } from '@forewarn/backtest';
import { alarmInWords, durationInWords, InputError } from '@forewarn/contracts';
import { parseModelFile, withSettings } from '@forewarn/scoring';
import { formatTime } from '@forewarn/telemetry';
import writeFileAtomic from 'write-file-atomic';
import type { BudgetOptions } from '../budget-options.ts';
import { readModelFile } from '../model-argument.ts';
import { listed } from '../option-values.ts';
import { print } from '../print.ts';
import { ProgressDisplay } from '../progress.ts';
import type { PrometheusOptions } from '../prometheus-options.ts';
import { givenPeriod, openSession } from '../prometheus-session.ts';
import type { JsonOption } from '../server/result.ts';
import { readSlo, type SloOptions } from '../slo-options.ts';
import { formatTable, printable } from '../table.ts';
import type { Html } from './html.ts';
import { reportPage, reportSection } from './report.ts';
import { backtestCase, backtestSession } from './run.ts';

const DEFAULT_OUT = 'backtest.html';
const MAX_PRINTED_ALARMS = 20;

interface Options extends JsonOption, PrometheusOptions, SloOptions, BudgetOptions {
  prometheus?: string;
  model: string;
  system?: string;
  from?: string;
  to?: string;
  step?: string;
  out?: string;
}

function formatBacktest(backtest: Backtest): string {
  const { name, alarms, slo } = backtest;
  const rows = alarms
    .slice(-MAX_PRINTED_ALARMS)
    .map((alarm) => [
      formatTime(Math.round(alarm.fromSeconds)),
      durationInWords(alarm.toSeconds - alarm.fromSeconds),
      stateOf(alarm),
      alarm.service,
      alarmInWords(alarm.prediction, slo).signals[0] ?? alarm.prediction.reason ?? '',
    ]);
  return [
    printable(name),
    ...headlines(backtest).map((line) => `  ${line.join(' ')}`),
    ...(rows.length < alarms.length ? [`The last ${rows.length}:`] : []),
    ...(rows.length > 0
      ? ['', formatTable(['start', 'for', 'state', 'suspect', 'why'], rows)]
      : []),
    '',
  ].join('\n');
}

async function* run(cases: string[], options: Options): AsyncGenerator<Backtest> {
  const { prometheus, from, to, step, queries, preset } = options;
  if (Boolean(prometheus) === cases.length > 0)
    throw new InputError('give either --prometheus URL, or the folders of some cases.');
  if (!prometheus && [from, to, step, queries, preset].some(Boolean))
    throw new InputError(
      'a case is read whole. --from, --to, --step and queries need --prometheus.',
    );
  const model = withSettings(parseModelFile(await readModelFile(options.model), options.model), {
    ...options,
    slo: readSlo(options),
  });
  const system = { system: options.system, entryServices: listed(options.entryService) };
  for (const path of cases) yield await backtestCase(model, path, system, new ProgressDisplay());
  if (!prometheus) return;
  const period = givenPeriod(options);
  yield await backtestSession(model, await openSession(prometheus, options), period, system);
}

export async function backtest(cases: string[], options: Options): Promise<void> {
  const out = options.out ?? (options.json ? undefined : DEFAULT_OUT);
  // A folder that is not there is named before the wait, and not after it.
  if (out) await access(dirname(resolve(out)), constants.W_OK);
  const sections: Html[] = [];
  let [alarms, about] = [[] as object[], {}];
  for await (const each of run(cases, options)) {
    if (out) sections.push(reportSection(each, sections.length + 1));
    alarms = alarms.concat(alarmsAsJson(each));
    if (each.found) about = aboutAsJson(each);
    if (!options.json) await print(formatBacktest(each));
  }
  if (out) await writeFileAtomic(out, reportPage(options.model, sections));
  await print(
    options.json
      ? JSON.stringify({ alarms, ...about, report: out && resolve(out) }, null, 2)
      : `Open the report: ${pathToFileURL(out!)}`,
  );
}
