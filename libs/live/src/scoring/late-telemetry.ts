import type { Queries } from '@forewarn/store';
import { recordsWithin, type Batch, type Naming, type RecordedStep } from '@forewarn/telemetry';
import { amendSteps } from './amend.ts';
import type { IntakeState } from './intake-state.ts';

/** So much is amended at a time, which bounds what is held in memory. */
const PASS_SECONDS = 120;

interface Kept {
  /** When it first bears on a step, and up to when. */
  fromSeconds: number;
  neededSeconds: number;
}

export interface Amended {
  steps: RecordedStep[];
  /** Whether they are the last of those that were waiting when their pass began. */
  isDone: boolean;
}

interface Pass {
  work: ReturnType<typeof amendSteps>;
  toSeconds: number;
  isLast: boolean;
  /** The earliest step that more late telemetry has come for since it began. */
  againSeconds: number;
}

/** Knows which closed steps lack telemetry that has come since, and amends them in small pieces. */
export class LateTelemetry {
  readonly #kept = new Map<bigint, Kept>();
  #pass: Pass | undefined;

  constructor(
    private readonly db: Queries,
    private readonly monitor: string,
    private readonly state: Pick<IntakeState, 'amend' | 'assembler' | 'stepSeconds'>,
  ) {}

  /** Notes a batch that stays in the database until its steps are final. */
  keep(seq: bigint, batch: Batch, receivedSeconds: number, neededSeconds: number): void {
    const { earliestSeconds } = recordsWithin(batch, -Infinity, Infinity);
    this.#kept.set(seq, { fromSeconds: Math.min(earliestSeconds, receivedSeconds), neededSeconds });
  }

  /** Forgets the batches that only final steps needed. */
  forget(settledSeconds: number): void {
    for (const [seq, { neededSeconds }] of this.#kept)
      if (neededSeconds <= settledSeconds) this.#kept.delete(seq);
  }

  /** Returns how many of a new batch's records are for steps that have closed, but are not final. */
  notice(batch: Batch, settledSeconds: number, closedSeconds: number): number {
    const { records, earliestSeconds } = recordsWithin(batch, settledSeconds, closedSeconds);
    if (earliestSeconds === Infinity) return 0;
    const { amend, stepSeconds } = this.state;
    const fromSeconds = (Math.ceil(earliestSeconds / stepSeconds!) - 1) * stepSeconds!;
    this.state.amend = {
      fromSeconds: Math.min(fromSeconds, amend?.fromSeconds ?? Infinity),
      toSeconds: closedSeconds,
      stepSeconds: stepSeconds!,
    };
    if (this.#pass) this.#pass.againSeconds = Math.min(this.#pass.againSeconds, fromSeconds);
    return records;
  }

  /** Works until `deadlineMs`. Gives the amended steps once a pass is done, to be committed with the state. */
  async work(deadlineMs: number, naming: Naming, knownServices: string[]): Promise<Amended> {
    const { amend } = this.state;
    if (!amend) return { steps: [], isDone: true };
    const pass = (this.#pass ??= this.#begin(amend, naming, knownServices));
    let result = await pass.work.next();
    while (!result.done && performance.now() < deadlineMs) result = await pass.work.next();
    if (!result.done) return { steps: [], isDone: false };
    this.#pass = undefined;
    const fromSeconds = Math.min(pass.toSeconds, pass.againSeconds);
    this.state.amend = fromSeconds < amend.toSeconds ? { ...amend, fromSeconds } : undefined;
    return { steps: result.value, isDone: pass.isLast };
  }

  #begin(amend: NonNullable<IntakeState['amend']>, naming: Naming, knownServices: string[]): Pass {
    const { fromSeconds, stepSeconds } = amend;
    const longest = Math.ceil(PASS_SECONDS / stepSeconds) * stepSeconds;
    const toSeconds = Math.min(amend.toSeconds, fromSeconds + longest);
    const seqs = [...this.#kept]
      // A step is told by the one after it that a lull in logs or spans is no gap.
      .filter(([, kept]) => kept.fromSeconds <= toSeconds + 2 * stepSeconds)
      .filter(([, kept]) => kept.neededSeconds > fromSeconds)
      .map(([seq]) => seq);
    const { monitor } = this;
    const work = amendSteps(this.db, {
      monitor,
      fromSeconds,
      toSeconds,
      stepSeconds,
      seqs,
      naming,
      knownServices,
      places: this.state.assembler?.places,
    });
    return { work, toSeconds, isLast: toSeconds === amend.toSeconds, againSeconds: Infinity };
  }
}
