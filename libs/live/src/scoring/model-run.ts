import { setImmediate } from 'node:timers/promises';
import { deserialize, serialize } from 'node:v8';
import { deflateSync, inflateSync } from 'node:zlib';
import type { Prediction } from '@forewarn/contracts';
import {
  forSystem,
  inheritAlarm,
  initialStreamState,
  loadScorer,
  parseModelFile,
  STREAM_STATE_VERSION,
  type Alarm,
  type Scorer,
  type StreamState,
  type TrainedModel,
} from '@forewarn/scoring';
import { readArtifact, type ArtifactStore, type Queries, type Row } from '@forewarn/store';
import {
  countRareLines,
  RecordingBuilder,
  rowsOf,
  toTimeline,
  type RecordedStep,
} from '@forewarn/telemetry';
import { dateOf, readSteps, secondsOf, unpackStep } from '../steps.ts';
import { planHistory, readHistory } from './history.ts';

/** A large system's state is megabytes, so it is saved this often, and the steps since make up the rest. */
export const CHECKPOINT_SECONDS = 300;

/** A new version reads this much history, or for a large system as much as takes a few seconds. */
const REBUILD = { seconds: 3600, serviceRows: 25_000, incidents: 100 };

export interface CatchUp {
  closedSeconds: number;
  /** Steps up to this time are final. */
  settledSeconds: number;
  /** The monitor's, if one is on, and the model file that it was last followed with. */
  alarm?: Alarm;
  artifact?: string;
  /** A shadow raises its own alarms, and only keeps the monitor's out of what it takes for usual. */
  isProduction: boolean;
  services: number;
}

export interface Version {
  model: string;
  version: number;
  artifact: string;
  /** Which of its systems is watched, if it was trained on several. */
  system: string | null;
}

/** A prediction, and the alarm as it stood after it. */
export interface Decision {
  prediction: Prediction;
  alarm: Alarm | undefined;
}

type Checkpoint = Pick<Row.Checkpoint, 'identity' | 'time' | 'content'>;

interface Saved {
  stream: StreamState;
  /** The latest row of the model's grid that is in `stream`. */
  doneSeconds: number;
  /** The steps that its next row will draw on, where its grid is not theirs. */
  steps: RecordedStep[];
}

/** One model version, following one monitor's steps. */
export class ModelRun {
  #saved: Saved = { stream: initialStreamState(), doneSeconds: -Infinity, steps: [] };
  #checkpointSeconds = -Infinity;
  /** One that catching up passed, and that no late telemetry can undo. */
  #settledCheckpoint: Checkpoint | undefined;
  /** The end of the latest step that catching up has read. */
  #readSeconds = -Infinity;
  #isRebuilt = false;
  readonly #usual: Set<number>;

  private constructor(
    readonly version: Version,
    readonly model: TrainedModel,
    private readonly scorer: Scorer,
  ) {
    this.#usual = new Set(model.features.usualTemplates);
  }

  static async load(artifacts: ArtifactStore, version: Version): Promise<ModelRun> {
    const trained = parseModelFile(await readArtifact(artifacts, version.artifact));
    const { system } = version;
    const model = system && trained.features.systems.length ? forSystem(trained, system) : trained;
    return new ModelRun(version, model, await loadScorer(model));
  }

  /** A state is good only for the model file that made it, and for code that knows its layout. */
  get #identity(): string {
    return `${this.version.artifact}/${this.version.system}/${STREAM_STATE_VERSION}`;
  }

  /** Comes up to the latest closed step: from a checkpoint, or else from the recorded steps alone. */
  async catchUp(db: Queries, monitorName: string, target: CatchUp): Promise<void> {
    const { settledSeconds, alarm, artifact = this.version.artifact, isProduction } = target;
    const { stepSeconds } = this.model.features.plan;
    // One that a shadow left long ago would take longer to bring up to date than a rebuild does.
    const oldest = dateOf(Math.max(0, settledSeconds - 2 * CHECKPOINT_SECONDS - 2 * stepSeconds));
    // What this version learned in shadow, not seeing the fault, may have made that usual.
    const isTakingOver = isProduction && alarm && artifact !== this.version.artifact;
    const checkpoint = isTakingOver
      ? null
      : await db.checkpoint.findFirst({
          where: { monitorName, identity: this.#identity, time: { gte: oldest } },
          orderBy: { time: 'desc' },
        });
    if (checkpoint) this.#saved = deserialize(inflateSync(checkpoint.content));
    this.#isRebuilt = !checkpoint;
    this.#readSeconds = checkpoint
      ? secondsOf(checkpoint.time)
      : await this.#rebuild(db, monitorName, target);
    await this.follow(db, monitorName, target);
  }

  /** Reads the steps that have closed since it caught up, and takes over the monitor's alarm. */
  async follow(db: Queries, monitorName: string, target: CatchUp): Promise<void> {
    const { closedSeconds, settledSeconds, alarm, isProduction } = target;
    // A sender that is always late undoes each checkpoint of the present, so an older one is made here.
    const dueSeconds = this.#readSeconds + CHECKPOINT_SECONDS;
    for await (const content of readSteps(db, monitorName, this.#readSeconds, closedSeconds)) {
      const step = unpackStep(content);
      this.score(step);
      if (step.timeSeconds >= dueSeconds && step.timeSeconds <= settledSeconds)
        this.#settledCheckpoint ??= this.#checkpointAt(step.timeSeconds);
      await setImmediate();
    }
    this.#readSeconds = closedSeconds;
    if (!isProduction) return;
    const { stream } = this.#saved;
    if (alarm && this.#isRebuilt) inheritAlarm(stream, alarm, closedSeconds);
    else stream.policy.alarm = structuredClone(alarm);
  }

  /** Their silence keeps no fault open any longer. */
  retire(services: string[]): void {
    for (const fault of this.#saved.stream.policy.alarm?.faults ?? [])
      if (services.includes(fault.service))
        fault.heldSeconds = this.model.scoring.faults.maxHeldSeconds;
  }

  /** Learns what is usual, up to two windows before the latest step. Returns the time that it came to. */
  async #rebuild(db: Queries, monitorName: string, target: CatchUp): Promise<number> {
    const { closedSeconds, alarm, services } = target;
    const { baseline, windowSamples, stepSeconds } = this.model.features.plan;
    // A younger baseline would let a fault in.
    const settledRows = Math.ceil(this.model.scoring.baseline.settledFactor * baseline.min);
    const neededRows = Math.max(baseline.min, settledRows) + baseline.lag + windowSamples;
    const wantedRows = Math.max(baseline.length + baseline.lag, REBUILD.seconds / stepSeconds);
    const rows = Math.max(neededRows, Math.min(wantedRows, REBUILD.serviceRows / services));
    const windowSeconds = windowSamples * stepSeconds;
    const joinSeconds = Math.floor(closedSeconds / stepSeconds) * stepSeconds - 2 * windowSeconds;
    // However long an outage has lasted, it is not taken for what is usual.
    const untilSeconds = Math.min(alarm?.raisedSeconds ?? Infinity, joinSeconds);
    const earlier = await db.incident.findMany({
      where: { monitorName, raisedAt: { lt: dateOf(untilSeconds) }, resolvedAt: { not: null } },
      select: { raisedAt: true, resolvedAt: true },
      orderBy: { resolvedAt: 'desc' },
      take: REBUILD.incidents,
    });
    const maintenance = await db.maintenance.findMany({
      where: { monitorName, from: { lt: dateOf(untilSeconds) } },
      orderBy: { to: 'desc' },
      take: REBUILD.incidents,
    });
    const incidents = [
      ...earlier.map(({ raisedAt, resolvedAt }) => ({
        fromSeconds: secondsOf(raisedAt!) - windowSeconds,
        toSeconds: secondsOf(resolvedAt!),
      })),
      ...maintenance.map(({ from, to }) => ({
        fromSeconds: secondsOf(from),
        toSeconds: secondsOf(to),
      })),
    ];
    const plan = {
      joinSeconds,
      stepSeconds,
      wantedSeconds: rows * stepSeconds,
      enoughSeconds: neededRows * stepSeconds,
    };
    const readUntil = (seconds: number): AsyncIterable<RecordedStep> =>
      readHistory(db, monitorName, planHistory(incidents, { ...plan, untilSeconds: seconds }));

    // The suspect of a later fault may have been silent, or not yet deployed, before the alarm.
    const ownPasts = new Map<string, Map<number, RecordedStep['values']>>();
    for (const { service, sinceSeconds } of alarm?.faults ?? []) {
      if (sinceSeconds <= alarm!.raisedSeconds) continue;
      const past = new Map<number, RecordedStep['values']>();
      for await (const { timeSeconds, values } of readUntil(Math.min(sinceSeconds, joinSeconds)))
        past.set(
          timeSeconds,
          values.filter(([name]) => name === service),
        );
      ownPasts.set(service, past);
    }

    const withoutEvidence = await loadScorer(this.model, { evidence: false });
    try {
      for await (const step of readUntil(untilSeconds)) {
        for (const [service, past] of ownPasts)
          if (!step.values.some(([name]) => name === service))
            step.values.push(...(past.get(step.timeSeconds) ?? []));
        this.score(step, withoutEvidence);
        await setImmediate();
      }
    } finally {
      withoutEvidence.dispose();
    }
    return joinSeconds;
  }

  score(step: RecordedStep, scorer: Scorer = this.scorer): Decision[] {
    const saved = this.#saved;
    const { stepSeconds } = this.model.features.plan;
    if (saved.steps.at(-1)?.timeSeconds !== step.timeSeconds - step.seconds) saved.steps = [];
    saved.steps.push(step);
    const dueSeconds = Math.floor(step.timeSeconds / stepSeconds) * stepSeconds;
    if (dueSeconds <= saved.doneSeconds) return [];

    const builder = new RecordingBuilder('the telemetry');
    for (const each of saved.steps) builder.add(each);
    const recording = { ...builder.finish(), stepSeconds: step.seconds };
    const rows = [
      ...rowsOf(toTimeline(countRareLines(recording, this.#usual), stepSeconds)),
    ].filter(({ timeSeconds }) => timeSeconds > saved.doneSeconds && timeSeconds <= dueSeconds);
    saved.doneSeconds = dueSeconds;
    saved.steps = step.timeSeconds > dueSeconds || step.seconds > stepSeconds ? [step] : [];
    return Array.from(scorer.step(saved.stream, rows), (prediction) => ({
      prediction,
      alarm: structuredClone(saved.stream.policy.alarm),
    }));
  }

  #checkpointAt(timeSeconds: number): Checkpoint {
    const content = deflateSync(serialize(this.#saved), { level: 1 });
    return { identity: this.#identity, time: dateOf(timeSeconds), content };
  }

  /** The states that it is time to save, now that the step which ends at `closedSeconds` is scored. */
  checkpoints(closedSeconds: number): Checkpoint[] {
    const due = this.#settledCheckpoint ? [this.#settledCheckpoint] : [];
    this.#settledCheckpoint = undefined;
    if (closedSeconds - this.#checkpointSeconds < CHECKPOINT_SECONDS) return due;
    this.#checkpointSeconds = closedSeconds;
    return [...due, this.#checkpointAt(closedSeconds)];
  }

  dispose(): void {
    this.scorer.dispose();
  }
}
