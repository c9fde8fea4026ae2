import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import {
  InputError,
  TooLargeError,
  UnprocessableError,
  type PredictQuery,
} from '@forewarn/contracts';
import { packageFile, readArtifact, type ArtifactStore } from '@forewarn/store';
import pLimit from 'p-limit';
import type { Answer, Order, Results } from './predict-thread.ts';

const MAX_LOADED_MODELS = 8;

/**
 * Runs models in a thread, started on first use, so that the API's event loop stays free. Models
 * are kept by their address, so there is nothing to invalidate when production changes.
 */
export class Predictor {
  readonly #artifacts: ArtifactStore;
  /** Least recently used first. */
  readonly #loaded = new Set<string>();
  #thread: Worker | undefined;
  readonly #inTurn = pLimit(1);

  constructor(artifacts: ArtifactStore) {
    this.#artifacts = artifacts;
  }

  /** Throws InputError unless `file` is a model file that this release can run. */
  inspect(file: string): Promise<Results['inspect']> {
    return this.#inTurn(() => this.#order({ kind: 'inspect', file }));
  }

  /** Scores the telemetry in `file`, unless `signal` has aborted by the time its turn comes. */
  score(
    artifact: string,
    file: string,
    query: PredictQuery,
    signal: AbortSignal,
  ): Promise<Results['score']> {
    return this.#inTurn(async () => {
      signal.throwIfAborted();
      await this.#load(artifact);
      return this.#order({ kind: 'score', artifact, file, query });
    });
  }

  async #load(artifact: string): Promise<void> {
    if (!this.#loaded.delete(artifact)) {
      const bytes = await readArtifact(this.#artifacts, artifact);
      await this.#order({ kind: 'load', artifact, bytes });
    }
    this.#loaded.add(artifact);
    if (this.#loaded.size > MAX_LOADED_MODELS) {
      const [stalest] = this.#loaded;
      this.#loaded.delete(stalest!);
      await this.#order({ kind: 'unload', artifact: stalest! });
    }
  }

  #start(): Worker {
    const thread = new Worker(packageFile('dist/predict-thread.js'), { execArgv: [] });
    return thread.on('error', () => {
      this.#thread = undefined;
      this.#loaded.clear();
    });
  }

  async #order<O extends Order>(order: O): Promise<Results[O['kind']]> {
    const thread = (this.#thread ??= this.#start());
    thread.postMessage(order);
    const [answer] = (await once(thread, 'message')) as [Answer];
    // An idle thread must not keep the process alive.
    thread.unref();
    if ('result' in answer) return answer.result as Results[O['kind']];
    if (answer.facts) throw new UnprocessableError(answer.refusal, answer.facts);
    throw new (answer.name === 'TooLargeError' ? TooLargeError : InputError)(answer.refusal);
  }
}
