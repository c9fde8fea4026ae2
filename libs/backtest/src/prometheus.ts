// Replays a Prometheus's history through a model.
import { InputError, type Progress } from '@forewarn/contracts';
import { findEntry, type Period } from '@forewarn/dataset';
import {
  atStep,
  forNewSystem,
  forSystem,
  loadScorer,
  recognise,
  type Scorer,
  type TrainedModel,
} from '@forewarn/scoring';
import { graphLink, planQueries, readHistory, readTeamAlerts } from '@forewarn/sources';
import { formatTime, serviceNamer, type Recording } from '@forewarn/telemetry';
import { Replay } from './alarms.ts';
import type { Backtest, SystemOptions } from './backtest.ts';
import { compare } from './compare.ts';
import { foundIn, type Reading } from './found.ts';

/** A week at a step of a minute. More rows take longer, and add little over so long a time. */
const MAX_ROWS = 10_500;
/** Read before the period, so that the model has a baseline from its first minute. */
const WARM_UP_SECONDS = 7200;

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
  { client, selection }: Reading,
  asked: Period,
  options: SystemOptions,
  onProgress: (progress: Progress) => void,
): Promise<Backtest> {
  const { shown } = client;
  const read = { ...asked, fromSeconds: asked.fromSeconds - WARM_UP_SECONDS };
  // Only a pooled model takes any step.
  const { pooled, plan: own } = trained.features;
  const stepSeconds = selection.stepSeconds ?? (pooled ? undefined : own.stepSeconds);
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
    onProgress,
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
  const slo = { ...model.config.labels.slo, services: found.entryServices };

  const period = { fromSeconds: Math.max(asked.fromSeconds, firstSeconds), toSeconds: lastSeconds };
  const isWithin = ({ toSeconds }: Period): boolean => toSeconds > period.fromSeconds;
  const alerts = await readTeamAlerts(client, selection, period, history.places);
  return {
    name: shown,
    period,
    recording,
    slo,
    alarms: alarms.filter(isWithin),
    unknown: unknown.filter(isWithin),
    comparison: compare(alarms.filter(isWithin), alerts, period),
    found,
    notes: [],
    linkTo({ service, kind }, during) {
      const promql = history.promql.get(`${service}_${kind}`);
      return promql && graphLink(client, promql, during);
    },
  };
}
