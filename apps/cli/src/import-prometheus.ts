import { InputError } from '@forewarn/contracts';
import { firstTime, readIncidents, type Period } from '@forewarn/dataset';
import {
  findPastIncidents,
  importPrometheus,
  isAutomatic,
  planQueries,
  type Plan,
  type Slo,
} from '@forewarn/sources';
import { listSome } from '@forewarn/telemetry';
import { min } from 'd3-array';
import { duration, listed } from './option-values.ts';
import type { PrometheusOptions } from './prometheus-options.ts';
import { givenSeconds } from './given-seconds.ts';
import { givenPeriod, openSession, type Session } from './prometheus-session.ts';
import { printResult, type JsonOption } from './server/result.ts';
import { readSlo, type SloOptions } from './slo-options.ts';
import { printable } from './table.ts';

const STEP_SECONDS = 30;
const MAX_LEAD_IN_STEPS = 200_000;
/** A missing start is looked for in the last half hour, against the half hour before that. */
const LEAD_IN_SECONDS = 7200;
const LEAD_IN_STEPS = 60;
/** An incident's own case may run this long. */
const MIN_AFTERMATH_SECONDS = 1800;

interface Options extends JsonOption, PrometheusOptions, SloOptions {
  incidents?: string;
  alerts?: string[];
  from?: string;
  to?: string;
  out: string;
  step?: string;
  leadIn?: string;
  aftermath: string;
  healthy: string;
  healthyFrom?: string;
  healthyTo?: string;
}

type Past = Pick<Parameters<typeof importPrometheus>[1], 'labels' | 'unhealthy'> & {
  plan: Plan;
  /** Where healthy time is taken from, if not between the incidents. */
  period?: Period;
};

async function planOver({ client, selection }: Session, period: Period): Promise<Plan> {
  const stated = selection.stepSeconds ?? selection.queries?.stepSeconds;
  const stepSeconds = stated ?? (isAutomatic(selection) ? undefined : STEP_SECONDS);
  const plan = await planQueries(client, { ...selection, stepSeconds }, period, {
    defaultSeconds: STEP_SECONDS,
  });
  const absent = selection.presets.find(
    (name) => !plan.discovery?.exporters.some((each) => each.name === name),
  );
  if (absent === undefined) return plan;
  throw new InputError(
    `preset ${absent} returned nothing. Leave it out, or see what "forewarn discover" finds.`,
  );
}

async function listedIncidents(session: Session, file: string): Promise<Past> {
  const labels = (await readIncidents(file)).rows.map(({ label }) => label);
  if (labels.length === 0) throw new InputError(`${file} lists no incidents. Add a row for each.`);
  const toSeconds = Date.now() / 1000;
  const fromSeconds = Math.min(toSeconds, min(labels, firstTime)!) - LEAD_IN_SECONDS;
  return { labels, unhealthy: [], plan: await planOver(session, { fromSeconds, toSeconds }) };
}

async function foundIncidents(session: Session, options: Options, slo?: Slo): Promise<Past> {
  const { client, selection, display, warn } = session;
  const [period, alerts] = [givenPeriod(options), listed(options.alerts)];
  const plan = await planOver(session, period);
  const { labels, unhealthy, otherAlerts } = await findPastIncidents(
    client,
    plan,
    { ...selection, period, alerts, slo },
    (progress) => display.update('SLO', progress),
  );
  if (slo && labels.length === 0) warn('the SLO was never breached for a minute.');
  if (otherAlerts.length > 0)
    warn(
      `these alerts fired, and their time is left out: ${listSome(otherAlerts)}. ` +
        'Make them incidents with --alerts NAME.',
    );
  return { labels, unhealthy, plan, period };
}

export async function importFromPrometheus(url: string, options: Options): Promise<void> {
  const { incidents: file, alerts, from, to } = options;
  const limits = readSlo(options);
  if (file && (alerts || limits || from || to))
    throw new InputError(
      '--incidents lists the incidents itself. Leave out --alerts, the SLO, --from and --to.',
    );
  const slo = limits && { ...limits, entryServices: listed(options.entryService) };
  const session = await openSession(url, options);
  const { client, display, warn, warnings } = session;

  async function run(): ReturnType<typeof importPrometheus> {
    const { plan, period, ...past } = file
      ? await listedIncidents(session, file)
      : await foundIncidents(session, options, slo);
    const { sets, stepSeconds } = plan;
    return importPrometheus(client, {
      ...past,
      sets,
      out: options.out,
      stepSeconds,
      leadInSeconds: options.leadIn
        ? duration('--lead-in', options.leadIn, 600, MAX_LEAD_IN_STEPS * stepSeconds)
        : Math.max(LEAD_IN_SECONDS, LEAD_IN_STEPS * stepSeconds),
      aftermathSeconds: duration('--aftermath', options.aftermath, MIN_AFTERMATH_SECONDS),
      healthy: {
        totalSeconds: duration('--healthy', options.healthy, 0),
        fromSeconds:
          givenSeconds('--healthy-from', options.healthyFrom) ??
          (period && Math.max(period.fromSeconds, plan.discovery?.firstSeconds ?? 0)),
        toSeconds: givenSeconds('--healthy-to', options.healthyTo) ?? period?.toSeconds,
      },
      nowSeconds: Date.now() / 1000,
      onWarning: warn,
      onProgress: (stage, progress) => display.update(stage, progress),
    });
  }
  const imported = await run().finally(() => display.stop());

  const { dir, incidents, healthyCases, healthySeconds, services, dependencies } = imported;
  printResult(
    options,
    { ...imported, warnings: [...warnings] },
    printable(
      `Wrote ${dir}: ${incidents} incidents, ${healthyCases} healthy cases ` +
        `(${(healthySeconds / 3600).toFixed(1)} h), ${services.length} services, ${dependencies} calls. ` +
        `Check it with "forewarn dataset inspect ${dir}".`,
    ),
  );
}
