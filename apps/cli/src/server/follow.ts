import { setTimeout } from 'node:timers/promises';
import { RefusedError, UnreachableError, type Client } from '@forewarn/client';
import { InputError, type Candidate, type Experiment, type Sweep } from '@forewarn/contracts';
import { ProgressDisplay } from '../progress.ts';

const POLL_MS = 400;
/** Long enough to sit out a restart of the server or its database. */
const RECONNECT_MS = 30_000;

const mayPass = (error: unknown): boolean =>
  error instanceof UnreachableError ||
  (error instanceof RefusedError && error.problem.status >= 500);

async function poll<T>(read: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + RECONNECT_MS;
  for (;;) {
    await setTimeout(POLL_MS);
    try {
      return await read();
    } catch (error) {
      if (!mayPass(error) || Date.now() > deadline) throw error;
    }
  }
}

async function follow<T extends Experiment | Sweep>(
  read: () => Promise<T>,
  show: (display: ProgressDisplay, state: T) => void,
): Promise<T> {
  let state = await read();
  const display = new ProgressDisplay();
  try {
    for (; !state.finishedAt; state = await poll(read)) show(display, state);
  } finally {
    display.stop();
  }
  return state;
}

function showExperiment(display: ProgressDisplay, { stages }: Experiment): void {
  const current = stages.find((stage) => stage.status !== 'succeeded');
  if (!current) return;
  const { stage, status, attempt, progress } = current;
  if (status === 'running' && progress)
    display.update(attempt > 1 ? `${stage} (attempt ${attempt})` : stage, progress);
  else if (status === 'queued')
    display.update(`${stage} (queued)`, { done: 0, total: 1, message: 'waiting for a worker' });
}

export const describeCounts = ({ counts }: Sweep): string =>
  Object.entries(counts)
    .flatMap(([status, count]) => (count ? `${count} ${status}` : []))
    .join(', ');

function showSweep(display: ProgressDisplay, sweep: Sweep): void {
  const { counts, best, metric, maxTrials } = sweep;
  const leader = best ? `; best ${metric.name} ${best.mean!.toPrecision(4)}` : '';
  display.update('sweep', {
    done: counts.succeeded + counts.failed + counts.cancelled + counts.pruned,
    total: maxTrials,
    message: `of ${maxTrials} trials: ${describeCounts(sweep)}${leader}`,
  });
}

/** Shows an experiment's progress until it ends, and returns it, however it ended. */
export const followExperiment = (client: Client, id: string): Promise<Experiment> =>
  follow(() => client.getExperiment(id), showExperiment);

export const followSweep = (client: Client, id: string): Promise<Sweep> =>
  follow(() => client.getSweep(id), showSweep);

/** Returns the candidate once it has succeeded or failed. */
export async function followCandidate(client: Client, candidate: Candidate): Promise<Candidate> {
  const { monitor, id } = candidate;
  console.error('Making a dataset of the recording.');
  while (candidate.status === 'queued' || candidate.status === 'running') {
    if (candidate.experiment) await followExperiment(client, candidate.experiment);
    candidate = await poll(() => client.getCandidate(monitor, id));
  }
  return candidate;
}

export function requireSuccess({ id, status, error }: Experiment): void {
  if (status === 'succeeded') return;
  throw new InputError(`experiment ${id} ${error ? `${status} in ${error}` : `was ${status}.`}`);
}
