import { isDeepStrictEqual } from 'node:util';
import type { RecordedStep } from '@forewarn/telemetry';
import type { Assigned, Decision, ModelRun } from './model-run.ts';

const RETRY_SECONDS = 30;

/** Holds a monitor's production or shadow version. A version that fails stops nothing but itself. */
export class ModelSlot {
  run: ModelRun | undefined;
  failure: string | undefined;
  #wanted: Assigned | null = null;
  #retrySeconds = 0;
  #hasTriedPast = false;
  /** The same version, catching up anew in the background. `run` is set once it has. */
  #renewal: { run?: ModelRun; done?: Promise<unknown> } | undefined;

  constructor(readonly role: 'production' | 'shadow') {}

  /** Changes to `wanted`, which `start` brings up to the latest closed step. */
  async hold(
    wanted: Assigned | null,
    nowSeconds: number,
    start: (version: Assigned, replaced?: ModelRun) => Promise<ModelRun>,
  ): Promise<void> {
    const isSame = isDeepStrictEqual(wanted, this.#wanted);
    if (isSame && (!this.failure || nowSeconds < this.#retrySeconds)) return;
    const replaced = this.run;
    this.dispose();
    [this.#wanted, this.failure, this.#hasTriedPast] = [wanted, undefined, false];
    if (wanted)
      this.run = await start(wanted, replaced).catch((error: Error) =>
        this.#fail(error, nowSeconds),
      );
  }

  /** While a renewal is under way or waits to be taken. It resolves once that has caught up. */
  get renewing(): Promise<unknown> | undefined {
    return this.#renewal?.done;
  }

  /** After recorded steps have changed, has `start` read them again while scoring goes on. */
  renew(start: (version: Assigned) => Promise<ModelRun>): void {
    if (!this.run || this.#renewal) return;
    const renewal: { run?: ModelRun; done?: Promise<unknown> } = (this.#renewal = {});
    renewal.done = start(this.run.version).then(
      (run) => (this.#renewal === renewal ? (renewal.run = run) : run.dispose()),
      // The run that goes on is sound, though it has not seen the late telemetry.
      () => this.#renewal === renewal && (this.#renewal = undefined),
    );
  }

  /** Renews, once, a run that was rebuilt in a hurry from the latest steps alone. */
  learnPast(start: (version: Assigned) => Promise<ModelRun>): void {
    if (!this.run?.lacksPast || this.#renewal || this.#hasTriedPast) return;
    this.#hasTriedPast = true;
    this.renew(start);
  }

  /** Changes to the renewed run if that is ready, once `follow` has brought it to the latest step. */
  async takeRenewed(follow: (run: ModelRun) => Promise<void>): Promise<void> {
    const run = this.#renewal?.run;
    if (!run) return;
    await follow(run);
    this.run?.dispose();
    [this.run, this.#renewal] = [run, undefined];
  }

  async score(step: RecordedStep, nowSeconds: number): Promise<Decision[]> {
    try {
      return (await this.run?.score(step)) ?? [];
    } catch (error) {
      this.dispose();
      this.#fail(error as Error, nowSeconds);
      return [];
    }
  }

  #fail(error: Error, nowSeconds: number): undefined {
    const { model, version } = this.#wanted!;
    this.failure = `${model} version ${version} cannot score: ${error.message}`;
    this.#retrySeconds = nowSeconds + RETRY_SECONDS;
  }

  dispose(): void {
    this.run?.dispose();
    this.#renewal?.run?.dispose();
    [this.run, this.#renewal] = [undefined, undefined];
  }
}
