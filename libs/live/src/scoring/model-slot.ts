import { isDeepStrictEqual } from 'node:util';
import type { RecordedStep } from '@forewarn/telemetry';
import type { Decision, ModelRun, Version } from './model-run.ts';

const RETRY_SECONDS = 30;

/** Holds a monitor's production or shadow version. A version that fails stops nothing but itself. */
export class ModelSlot {
  run: ModelRun | undefined;
  failure: string | undefined;
  #wanted: Version | null = null;
  #retrySeconds = 0;

  constructor(readonly role: 'production' | 'shadow') {}

  /** Changes to `wanted`, which `start` brings up to the latest closed step. */
  async hold(
    wanted: Version | null,
    nowSeconds: number,
    start: (version: Version) => Promise<ModelRun>,
  ): Promise<void> {
    const isSame = isDeepStrictEqual(wanted, this.#wanted);
    if (isSame && (!this.failure || nowSeconds < this.#retrySeconds)) return;
    this.dispose();
    [this.#wanted, this.failure] = [wanted, undefined];
    if (wanted)
      this.run = await start(wanted).catch((error: Error) => this.#fail(error, nowSeconds));
  }

  score(step: RecordedStep, nowSeconds: number): Decision[] {
    try {
      return this.run?.score(step) ?? [];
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
    this.run = undefined;
  }
}
