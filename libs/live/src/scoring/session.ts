import {
  HEALTH_KINDS,
  resolveConfig,
  type HealthProblem,
  type Prediction,
} from '@forewarn/contracts';
import { readOptionsOf } from '@forewarn/pipeline';
import type { ArtifactStore, Database, Prisma } from '@forewarn/store';
import { formatTime, NO_MAPPING, type RecordedStep } from '@forewarn/telemetry';
import { AlertBook } from '../alerts/alert-book.ts';
import { dateOf, packStep, secondsOf } from '../steps.ts';
import { Alarms } from './alarms.ts';
import { readAssignment, type Assignment } from './assignment.ts';
import { DropWatch, findDrift, findMissing } from './health.ts';
import { Intake } from './intake.ts';
import { underLease, type Lease } from './lease.ts';
import { CHECKPOINT_SECONDS, ModelRun, type Version } from './model-run.ts';
import { ModelSlot } from './model-slot.ts';
import { initialProgress, type Progress } from './progress.ts';

/** A round ends after this long, so that catching up still commits often and notices a promotion. */
const ROUND_MS = 500;
const IDLE_COMMIT_SECONDS = 5;
const NO_NAMING = { mapping: NO_MAPPING, ignoreServices: resolveConfig().features.ignoreServices };

export interface SessionContext {
  db: Database;
  artifacts: ArtifactStore;
  /** Where people reach the server, for links. */
  publicUrl: string;
  /** Unix seconds. */
  now(): number;
}

interface Round {
  steps: Prisma.RecordedStepCreateManyInput[];
  scores: Omit<Prisma.ScoreCreateManyInput, 'scoredAt'>[];
}

/**
 * Scores one monitor for as long as a lease lasts. Each round commits all that it did, or nothing.
 * After any error the session is spent, and a new one goes on from the last commit.
 */
export class Session {
  readonly #production = new ModelSlot('production');
  readonly #shadow = new ModelSlot('shadow');
  readonly #intake: Intake;
  readonly #alarms: Alarms;
  readonly #drops: DropWatch;
  readonly #startedSeconds: number;
  /** No step was due at this time, so any that is now became so later. */
  #caughtUpSeconds = 0;
  #committedSeconds = -Infinity;
  readonly #found: Partial<Record<HealthProblem['kind'], string>>;

  private constructor(
    private readonly context: SessionContext,
    private readonly lease: Lease,
    private readonly progress: Progress,
    private readonly alerts: AlertBook,
  ) {
    this.#startedSeconds = context.now();
    this.#intake = new Intake(context.db, lease.monitor, progress, this.#startedSeconds);
    this.#alarms = new Alarms(lease.monitor, progress, alerts);
    this.#drops = new DropWatch(progress.counts, this.#startedSeconds);
    this.#found = Object.fromEntries(progress.health.map(({ kind, message }) => [kind, message]));
  }

  static async open(context: SessionContext, lease: Lease): Promise<Session> {
    const { db, publicUrl } = context;
    const row = await db.monitor.findUnique({ where: { name: lease.monitor } });
    const progress = (row?.progress as Progress | null) ?? initialProgress();
    return new Session(
      context,
      lease,
      progress,
      await AlertBook.open(db, lease.monitor, publicUrl),
    );
  }

  /** Returns whether there is more to do at once. */
  async round(): Promise<boolean> {
    const assignment = await readAssignment(this.context.db, this.lease);
    const { settings } = assignment;
    this.alerts.labels = settings.labels;
    await this.#holdVersions(assignment);
    const model = this.#production.run?.model;
    const naming = model && readOptionsOf(model);
    // While production fails, recording goes on as it was.
    const { failure } = this.#production;
    const { mapping, ignoreServices } = naming ?? NO_NAMING;
    await this.#intake.useNaming(failure ? undefined : { mapping, ignoreServices }, NO_NAMING);
    const stepSeconds =
      naming?.stepSeconds ?? (failure ? this.progress.stepSeconds : null) ?? settings.stepSeconds;

    const nowSeconds = this.context.now();
    await this.#intake.read(settings, stepSeconds, nowSeconds);
    const round: Round = { steps: [], scores: [] };
    const deadline = performance.now() + ROUND_MS;
    let step: RecordedStep | undefined;
    while ((step = this.#intake.close(stepSeconds, naming?.knownServices ?? []))) {
      this.#score(step, assignment, round, nowSeconds);
      // A checkpoint can only follow a round, and a crash must find a recent one.
      const isLong = round.steps.length * step.seconds >= CHECKPOINT_SECONDS;
      if (isLong || performance.now() > deadline) break;
    }
    const hasMore = step !== undefined || this.#intake.isBehind;
    if (!hasMore) this.#caughtUpSeconds = nowSeconds;

    this.#reportHealth(assignment, stepSeconds, nowSeconds);
    await this.#commit(round, assignment, nowSeconds);
    await this.#saveCheckpoints();
    return hasMore;
  }

  /** A new version first catches up on the recorded steps, so that it decides on the very next one. */
  async #holdVersions({ production, shadow, settings }: Assignment): Promise<void> {
    const { db, artifacts, now } = this.context;
    const { closedSeconds } = this.#intake;
    const start = async (version: Version): Promise<ModelRun> => {
      const run = await ModelRun.load(artifacts, version);
      if (closedSeconds === null) return run;
      const { incident, assembler } = this.progress;
      const standing = {
        closedSeconds,
        raisedSeconds: incident?.raisedSeconds,
        services: assembler!.services.length,
      };
      await run.catchUp(db, this.lease.monitor, standing).catch((error: Error) => {
        run.dispose();
        throw error;
      });
      return run;
    };
    const { system } = settings;
    await this.#production.hold(production && { ...production, system }, now(), start);
    await this.#shadow.hold(shadow && { ...shadow, system }, now(), start);
    if (production) return;
    this.#alarms.end(closedSeconds ?? now());
    delete this.#found.drift;
  }

  #score(step: RecordedStep, assignment: Assignment, round: Round, nowSeconds: number): void {
    const { monitor: monitorName } = this.lease;
    const { settings, createdAt } = assignment;
    const { timeSeconds, seconds } = step;
    const lateSeconds = timeSeconds + settings.latenessSeconds;
    const closedAt = dateOf(
      Math.max(
        this.#caughtUpSeconds || this.#startedSeconds,
        lateSeconds <= nowSeconds ? lateSeconds : 0,
      ),
    );
    const isBackfill = settings.source.kind === 'prometheus' && lateSeconds < secondsOf(createdAt);
    const hasValues = step.values.length > 0;
    round.steps.push({
      monitorName,
      time: dateOf(timeSeconds),
      seconds,
      hasValues,
      content: packStep(step),
    });

    let decided: Prediction | undefined;
    for (const slot of [this.#production, this.#shadow])
      for (const prediction of slot.score(step, nowSeconds)) {
        const { version } = slot.run!;
        const { time, state, risk, ranking } = prediction;
        round.scores.push({
          monitorName,
          role: slot.role,
          modelName: version.model,
          version: version.version,
          time,
          state,
          risk,
          suspect: ranking[0]?.service,
          prediction,
          closedAt,
        });
        if (slot !== this.#production) continue;
        decided = prediction;
        if (!isBackfill) this.#alarms.follow(prediction, version);
      }

    // With no values at all the source is silent, which says nothing of its parts.
    if (!hasValues || isBackfill) return;
    const features = this.#production.run?.model.features;
    if (features) this.#found.drift = findDrift(this.progress.driftingSince, step, features);
    if (features && !decided) return;
    const silenceSeconds = Math.max(settings.silenceSeconds, 2 * seconds);
    this.#found.missing = findMissing(
      this.progress.assembler!,
      silenceSeconds,
      features,
      decided?.missing,
    );
  }

  #reportHealth({ settings }: Assignment, stepSeconds: number, nowSeconds: number): void {
    const { progress, alerts } = this;
    const { heardSeconds } = progress;
    // A restart neither raises this alert nor resolves it.
    const sinceSeconds = Math.max(heardSeconds ?? 0, this.#found.silent ? 0 : this.#startedSeconds);
    const isSilent = nowSeconds - sinceSeconds > Math.max(settings.silenceSeconds, 2 * stepSeconds);
    const silence = heardSeconds
      ? `no new telemetry has come since ${formatTime(Math.floor(heardSeconds))}`
      : 'no telemetry has come yet';
    const { sourceError } = this.#intake;
    Object.assign(this.#found, {
      silent: isSilent ? silence + (sourceError ? `: ${sourceError}` : '') : undefined,
      dropping: this.#drops.check(progress.counts, nowSeconds),
      scoring: this.#production.failure,
      shadow: this.#shadow.failure,
    });
    progress.health = HEALTH_KINDS.flatMap((kind) => {
      const message = this.#found[kind];
      if (message) alerts.fire(kind, message);
      else alerts.resolve(kind);
      return message ? { kind, message } : [];
    });
    alerts.remind();
  }

  async #commit({ steps, scores }: Round, { settings }: Assignment, now: number): Promise<void> {
    const hasNews = steps.length > 0 || this.#intake.hasUncommitted || this.alerts.hasNews;
    if (!hasNews && now - this.#committedSeconds < IDLE_COMMIT_SECONDS) return;
    const { closedSeconds } = this.#intake;
    const change = {
      progress: this.progress as unknown as Prisma.InputJsonObject,
      closedUntil: closedSeconds === null ? null : dateOf(closedSeconds),
      committedAt: new Date(),
    };
    await underLease(this.context.db, this.lease, change, async (tx) => {
      await this.#intake.commit(tx);
      if (steps.length > 0) await tx.recordedStep.createMany({ data: steps });
      await this.#alarms.commit(tx);
      await this.alerts.commit(tx, settings.targets);
      const scoredAt = dateOf(this.context.now());
      // A version with a longer step than the one before may decide on a time that is taken.
      const data = scores.map((score) => ({ ...score, scoredAt }));
      if (data.length > 0) await tx.score.createMany({ data, skipDuplicates: true });
    });
    this.#committedSeconds = now;
  }

  async #saveCheckpoints(): Promise<void> {
    const { closedSeconds } = this.#intake;
    for (const { role, run } of [this.#production, this.#shadow]) {
      const checkpoint = closedSeconds !== null && run?.checkpoint(closedSeconds);
      if (!checkpoint) continue;
      const key = { monitorName: this.lease.monitor, role };
      await underLease(this.context.db, this.lease, {}, async (tx) => {
        await tx.checkpoint.deleteMany({ where: key });
        await tx.checkpoint.createMany({ data: { ...key, ...checkpoint } });
      });
    }
  }

  dispose(): void {
    this.#production.dispose();
    this.#shadow.dispose();
  }
}
