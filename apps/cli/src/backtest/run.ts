// Runs a backtest of a case or of a Prometheus, and shows how far it is.
import { backtestPrometheus, Replay, type Backtest, type SystemOptions } from '@forewarn/backtest';
import { withNearbyReleases, type Period } from '@forewarn/dataset';
import { loadScorer, openCase, type TrainedModel } from '@forewarn/scoring';
import { formatFound } from '../discover.ts';
import { nearbyFile } from '../nearby-file.ts';
import type { ProgressDisplay } from '../progress.ts';
import type { Session } from '../prometheus-session.ts';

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

export async function backtestSession(
  trained: TrainedModel,
  session: Session,
  period: Period,
  options: SystemOptions,
): Promise<Backtest> {
  const { client, display, warnings } = session;
  console.error(`Looking at what ${client.shown} holds...`);
  const backtest = await backtestPrometheus(trained, session, period, options, (progress) =>
    display.update('replaying', progress),
  ).finally(() => display.stop());
  console.error(`${formatFound(client.shown, backtest.found!)}\n`);
  return { ...backtest, notes: [...warnings] };
}
