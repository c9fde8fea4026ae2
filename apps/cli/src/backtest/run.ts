// Replays a Prometheus's history, or a case, through a model.
import { InputError, type StatedSlo } from '@forewarn/contracts';
import { withNearbyReleases, type Period } from '@forewarn/dataset';
import {
  atStep,
  forNewSystem,
  forSystem,
  loadScorer,
  openCase,
  recognise,
  type TrainedModel,
} from '@forewarn/scoring';
import { graphLink, planQueries, readHistory, readTeamAlerts } from '@forewarn/sources';
import { formatTime, serviceNamer, type Recording, type SeriesKey } from '@forewarn/telemetry';
import { foundIn, formatFound, type Found } from '../discover.ts';
import { nearbyFile } from '../nearby-file.ts';
import type { ProgressDisplay } from '../progress.ts';
import type { Session } from '../prometheus-session.ts';
import { replay, type Replay } from './alarms.ts';
import { compare, type Comparison } from './compare.ts';

/** A week at a step of a minute. More rows take longer, and add little over so long a time. */
const MAX_ROWS = 10_500;
/** Read before the period, so that the model has a baseline from its first minute. */
const WARM_UP_SECONDS = 7200;

export interface Backtest extends Replay {
  name: string;
  period: Period;
  recording: Recording;
  slo: StatedSlo;
  notes: string[];
  /** These three are known only of a Prometheus. */
  comparison?: Comparison;
  found?: Found;
  linkTo?(series: SeriesKey, period: Period): string | undefined;
}

export interface SystemOptions {
  system?: string;
  entryServices: string[];
}

async function replayThrough(
  model: TrainedModel,
  name: string,
  recording: Recording,
  display: ProgressDisplay,
): Promise<Replay & Pick<Backtest, 'slo'>> {
  const scorer = await loadScorer(model);
  try {
    const replayed = replay(scorer, name, recording, (done) => display.update('scoring', done));
    return { ...replayed, slo: { ...model.config.labels.slo, services: model.entryServices } };
  } finally {
    scorer.dispose();
    display.stop();
  }
}

export async function backtestCase(
  trained: TrainedModel,
  path: string,
  options: SystemOptions,
  display: ProgressDisplay,
): Promise<Backtest> {
  const nearbyDependenciesFile = nearbyFile(path, 'dependencies.csv');
  const opened = await openCase(trained, path, { ...options, nearbyDependenciesFile });
  const { model, recording, notes } = await withNearbyReleases(
    opened,
    path,
    opened.model.features.mapping,
  );
  const period = { fromSeconds: recording.times[0]!, toSeconds: recording.times.at(-1)! };
  return {
    name: path,
    period,
    recording,
    notes,
    ...(await replayThrough(model, path, recording, display)),
  };
}

export async function backtestPrometheus(
  trained: TrainedModel,
  { client, selection, display, warnings }: Session,
  asked: Period,
  { system, entryServices }: SystemOptions,
): Promise<Backtest> {
  const { shown } = client;
  const read = { ...asked, fromSeconds: asked.fromSeconds - WARM_UP_SECONDS };
  // Only a pooled model takes any step.
  const { pooled, plan: own } = trained.features;
  const stepSeconds = selection.stepSeconds ?? (pooled ? undefined : own.stepSeconds);
  console.error(`Looking at what ${shown} holds...`);
  const plan = await planQueries(client, { ...selection, stepSeconds }, read, {
    defaultSeconds: 15,
    maxRows: MAX_ROWS,
  });
  const history = await readHistory(client, plan, read, (done) => display.update('reading', done));
  display.stop();
  const naming = {
    mapping: trained.features.mapping,
    ignoreServices: trained.config.features.ignoreServices,
  };
  const isService = serviceNamer(naming, [], () => {});
  const recording = {
    ...history.recording,
    series: history.recording.series.filter(({ service }) => isService(service)),
  };
  const [firstSeconds = Infinity, lastSeconds = -Infinity] = [
    recording.times[0],
    recording.times.at(-1),
  ];
  if (recording.series.length === 0 || lastSeconds <= asked.fromSeconds)
    throw new InputError(
      `the queries returned nothing from ${formatTime(asked.fromSeconds)} to ${formatTime(asked.toSeconds)}. ` +
        `Check the period, and what "forewarn discover" finds at ${shown}.`,
    );

  const { calls } = history;
  const found = foundIn(plan, { ...history, recording }, entryServices);
  console.error(`${formatFound(shown, found)}\n`);
  const stepped = atStep(system ? forSystem(trained, system) : trained, plan.stepSeconds);
  const known = system ? stepped : entryServices.length === 0 && recognise(stepped, recording);
  const model =
    known || forNewSystem(stepped, recording, { entryServices: found.entryServices, calls });
  const { alarms, unknown, slo } = await replayThrough(model, shown, recording, display);

  const period = { fromSeconds: Math.max(asked.fromSeconds, firstSeconds), toSeconds: lastSeconds };
  const isWithin = ({ toSeconds }: Period): boolean => toSeconds > period.fromSeconds;
  const alerts = await readTeamAlerts(client, selection, period);
  return {
    name: shown,
    period,
    recording,
    slo,
    alarms: alarms.filter(isWithin),
    unknown: unknown.filter(isWithin),
    comparison: compare(alarms.filter(isWithin), alerts, period),
    found,
    notes: [...warnings],
    linkTo({ service, kind }, during) {
      const promql = history.promql.get(`${service}_${kind}`);
      return promql && graphLink(client, promql, during);
    },
  };
}
