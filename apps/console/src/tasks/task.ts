// A task is a change that is under way or has ended. It outlives the form that began it: once that is
// gone, a notice shows the task, and then how it ended.
import type { Client } from '@forewarn/client';
import type { Job } from '@forewarn/contracts';
import { useSyncExternalStore, type ReactNode } from 'react';
import { queryClient } from '../session/queries.ts';
import { api } from '../session/session.ts';
import { taskFetch, type RequestKeys, type Sent } from './task-fetch.ts';

export interface TaskState {
  status: 'running' | 'succeeded' | 'failed' | 'cancelled';
  /** The job that it waits for. */
  job?: Job;
  sent?: Sent;
  error?: Error;
  outcome?: ReactNode;
  /** No form shows it. */
  isDetached?: boolean;
}

export interface TaskPlan<T> {
  title: string;
  change(client: Client, task: Task): Promise<T>;
  /** What its notice says of a success. */
  outcome?(result: T): ReactNode;
  /** What its notice says of a failure, in place of the error's message. */
  problem?(error: Error): ReactNode;
  /** Ending its calls leaves nothing changed. */
  isCancellable?: boolean;
  /** With this as JSON, the page can begin it again after a reload. */
  saved?: object;
}

let tasks: Task[] = [];
let lastId = 0;
const listeners = new Set<() => void>();

function publish(next: Task[]): void {
  tasks = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export class Task {
  readonly id = ++lastId;
  state: TaskState = { status: 'running' };
  readonly #cancel = new AbortController();

  constructor(
    readonly plan: TaskPlan<unknown>,
    readonly keys: RequestKeys,
  ) {}

  #update(change: Partial<TaskState>): void {
    this.state = { ...this.state, ...change };
    publish([...tasks]);
  }

  readonly onJob = (job: Job): void => this.#update({ job });

  /** `onDone` is called only if its form is still there. Refused or not, what is on screen is read again. */
  async run(onDone?: (result: unknown) => void): Promise<void> {
    const { signal } = this.#cancel;
    publish([...tasks, this]);
    const fetch = taskFetch(this.keys, signal, (sent) => this.#update({ sent }));
    try {
      const result = await this.plan.change(api({ fetch }), this);
      this.keys.clear();
      this.#update({ status: 'succeeded', outcome: this.plan.outcome?.(result) });
      if (!this.state.isDetached) onDone?.(result);
    } catch (error) {
      this.#update(
        signal.aborted ? { status: 'cancelled' } : { status: 'failed', error: error as Error },
      );
    }
    void queryClient.invalidateQueries();
  }

  cancel(): void {
    this.#cancel.abort();
  }

  /** Its form is gone, or has gone on to another task. */
  detach(): void {
    if (this.state.status === 'running') this.#update({ isDetached: true });
    else this.dismiss();
  }

  dismiss(): void {
    publish(tasks.filter((other) => other !== this));
  }
}

export const runningTasks = (): Task[] => tasks.filter(({ state }) => state.status === 'running');

/** Renders again whenever one of them changes. */
export const useTasks = (): Task[] => useSyncExternalStore(subscribe, () => tasks);
