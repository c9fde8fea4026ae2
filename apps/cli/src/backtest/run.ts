// Replays a Prometheus's history, or a case, through a model.
import { InputError, type StatedSlo } from '@forewarn/contracts';
import { findEntry, withNearbyReleases, type Period } from '@forewarn/dataset';
import {
  atStep,
  forNewSystem,
  forSystem,
  loadScorer,
  openCase,
  recognise,
  type Scorer,
  type TrainedModel,
} from '@forewarn/scoring';
import { graphLink, planQueries, readHistory, readTeamAlerts } from '@forewarn/sources';
import { formatTime, serviceNamer, type Recording, type SeriesKey } from '@forewarn/telemetry';
import { foundIn, formatFound, type Found } from '../discover.ts';
import { nearbyFile } from '../nearby-file.ts';
import type { ProgressDisplay } from '../progress.ts';
import type { Session } from '../prometheus-session.ts';
import { Replay } from './alarms.ts';
import { compare, type Comparison } from './compare.ts';

/** A week at a step of a minute. More rows take longer, and add little over so long a time. */
const MAX_ROWS = 10_500;
/** Read before the period, so that the model has a baseline from its first minute. */
const WARM_UP_SECONDS = 7200;

export interface Backtest extends Pick<Replay, 'alarms' | 'unknown'> {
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
  const scorer = await loadScorer(model);
  const replay = new Replay(scorer, path);
  await replay
    .play(recording, (progress) => display.update('scoring', progress))
    .finally(() => {
      scorer.dispose();
      display.stop();
    });
  const slo = { ...model.config.labels.slo, services: model.entryServices };
  return {
    name: path,
    period,
    recording,
    notes,
    slo,
    alarms: replay.alarms,
    unknown: replay.unknown,
  };
}

/** The model for the system that a recording opens with. */
function modelFor(
  trained: TrainedModel,
  opening: Recording,
  { system, entryServices }: SystemOptions,
): TrainedModel {
  const model = atStep(system ? forSystem(trained, system) : trained, opening.stepSeconds);
  if (system) return model;
  const known = entryServices.length === 0 && recognise(model, opening);
  // This refuses a name that has no telemetry.
  findEntry(entryServices, [opening], []);
  return known || forNewSystem(model, opening, { entryServices, calls: [] });
}

export async function backtestPrometheus(
  trained: TrainedModel,
  { client, selection, display, warnings }: Session,
  asked: Period,
  options: SystemOptions,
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
  const { mapping } = trained.features;
  const isService = serviceNamer({ ...trained.config.features, mapping }, [], () => {});
  const ofServices = (all: Recording): Recording => ({
    ...all,
    series: all.series.filter(({ service }) => isService(service)),
  });
  let started: { model: TrainedModel; scorer: Scorer; replay: Replay } | undefined;
  const history = await readHistory(client, plan, read, {
    onProgress: (progress) => display.update('replaying', progress),
    async onPiece(all) {
      const piece = ofServices(all);
      if (!started) {
        const model = modelFor(trained, piece, options);
        const scorer = await loadScorer(model);
        started = { model, scorer, replay: new Replay(scorer, shown) };
      }
      await started.replay.play(piece);
    },
  });
  display.stop();
  started?.scorer.dispose();
  const recording = ofServices(history.recording);
  const [firstSeconds = Infinity, lastSeconds = -Infinity] = [
    recording.times[0],
    recording.times.at(-1),
  ];
  if (!started || lastSeconds <= asked.fromSeconds)
    throw new InputError(
      `the queries returned nothing from ${formatTime(asked.fromSeconds)} to ${formatTime(asked.toSeconds)}. ` +
        `Check the period, and what "forewarn discover" finds at ${shown}.`,
    );

  const {
    model,
    replay: { alarms, unknown },
  } = started;
  const found = foundIn(plan, { ...history, recording }, options.entryServices);
  if (found.entryServices.length === 0) found.entryServices = model.entryServices;
  console.error(`${formatFound(shown, found)}\n`);
  const slo = { ...model.config.labels.slo, services: found.entryServices };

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
