// Paces the work that late telemetry makes, so that it never delays a warning: first the steps are
// amended, and then each version reads them again in the background.
import { setTimeout } from 'node:timers/promises';
import type { RecordedStep } from '@forewarn/telemetry';
import type { Intake } from './intake.ts';
import type { ModelSlot } from './model-slot.ts';

/** How long it may take from one round. */
const ROUND_MS = 200;
/** How many times longer it rests than it worked, as a sender may always be late. */
const REST_FACTOR = 9;

export class Amender {
  #stage: 'resting' | 'amending' | 'amended' | 'renewing' = 'resting';
  /** When the work under way began, or when the next may. */
  #sinceSeconds = 0;

  constructor(
    private readonly intake: Intake,
    private readonly slots: ModelSlot[],
    private readonly now: () => number,
  ) {}

  /** Whether the versions' states may lack what the recording has, and so must not be saved. */
  get isBusy(): boolean {
    return this.#stage !== 'resting';
  }

  /** Gives the steps that it has amended, which the round must commit. */
  async work(knownServices: string[]): Promise<RecordedStep[]> {
    if (this.#stage === 'renewing') await this.#awaitRenewals();
    if (this.#stage === 'resting' && this.intake.isAmending && this.now() >= this.#sinceSeconds)
      [this.#stage, this.#sinceSeconds] = ['amending', this.now()];
    if (this.#stage !== 'amending') return [];
    const { steps, isDone } = await this.intake.amend(performance.now() + ROUND_MS, knownServices);
    if (isDone) this.#stage = 'amended';
    return steps;
  }

  /** Calls `renew` if the round that has just been committed amended the last of the steps. */
  afterCommit(renew: (slot: ModelSlot) => void): void {
    if (this.#stage !== 'amended') return;
    this.slots.forEach(renew);
    this.#stage = 'renewing';
  }

  async #awaitRenewals(): Promise<void> {
    const renewals = this.slots.flatMap(({ renewing }) => renewing ?? []);
    if (renewals.length > 0)
      return void (await Promise.race([Promise.all(renewals), setTimeout(ROUND_MS)]));
    const workedSeconds = this.now() - this.#sinceSeconds;
    [this.#stage, this.#sinceSeconds] = ['resting', this.now() + REST_FACTOR * workedSeconds];
  }
}
