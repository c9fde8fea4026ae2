// A task's calls end with its page. One that can be begun again is, after a reload of the same tab.
// Before an upload is lost, the browser asks.
import { UnreachableError } from '@forewarn/client';
import { InputError } from '@forewarn/contracts';
import { planOf, type ModelCall } from '../models/model-tasks.tsx';
import { hasSession } from '../session/session.ts';
import { runningTasks, Task } from './task.ts';

const KEY = 'forewarn-tasks';
/** Whoever comes back later does not expect production to change by itself. */
const LONGEST_BREAK_MS = 60_000;

interface Saved {
  leftAtMs: number;
  tasks: { call: ModelCall; keys: [string, string][] }[];
}

/** A browser may break off a page's calls between `beforeunload` and `pagehide`. */
let runningAtUnload: Task[] = [];

function save(): void {
  const brokenOff = runningAtUnload.filter(({ state }) => state.error instanceof UnreachableError);
  const tasks = [...runningTasks(), ...brokenOff].flatMap(({ plan, keys }) =>
    plan.saved ? { call: plan.saved, keys: [...keys] } : [],
  );
  if (hasSession() && tasks.length > 0)
    sessionStorage.setItem(KEY, JSON.stringify({ leftAtMs: Date.now(), tasks }));
}

const giveUp = (): Promise<never> =>
  Promise.reject(
    new InputError('This tab left the console before it ended, so it may not have taken effect.'),
  );

function resume(): void {
  const saved = JSON.parse(sessionStorage.getItem(KEY) ?? 'null') as Saved | null;
  sessionStorage.removeItem(KEY);
  for (const { call, keys } of saved?.tasks ?? []) {
    const isRecent = Date.now() - saved!.leftAtMs < LONGEST_BREAK_MS;
    const task = new Task({ ...planOf(call), ...(!isRecent && { change: giveUp }) }, new Map(keys));
    task.detach();
    void task.run();
  }
}

function beforeUnload(event: BeforeUnloadEvent): void {
  runningAtUnload = runningTasks();
  if (runningAtUnload.some(({ state }) => state.sent)) event.preventDefault();
}

/** Returns what undoes it. */
export function keepTasksAcrossReloads(): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  resume();
  addEventListener('pagehide', save, { signal });
  // A page that the browser kept in memory has its tasks still.
  addEventListener('pageshow', () => sessionStorage.removeItem(KEY), { signal });
  addEventListener('beforeunload', beforeUnload, { signal });
  return () => listening.abort();
}
