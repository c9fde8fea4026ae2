// Scores one monitor until its lease is lost. In a thread of its own, it waits for no training job
// and for no other monitor, and whatever goes wrong in it ends only it.
import { setTimeout } from 'node:timers/promises';
import { connectDatabase, openArtifacts } from '@forewarn/store';
import { expose, type Emit } from '@forewarn/threads';
import { LeaseLostError, type Lease } from './lease.ts';
import { Session } from './session.ts';

const PAUSE_MS = 200;

export interface ScoringSettings {
  databaseUrl: string;
  artifactsLocation: string;
  scratchDir: string;
  publicUrl: string;
}

export type MonitorTask = ScoringSettings & { lease: Lease };

async function score(task: MonitorTask, emit: Emit<'round'>): Promise<void> {
  const db = connectDatabase(task.databaseUrl);
  const artifacts = await openArtifacts(task.artifactsLocation, task.scratchDir);
  const context = { db, artifacts, publicUrl: task.publicUrl, now: () => Date.now() / 1000 };
  try {
    const session = await Session.open(context, task.lease);
    for (;;) {
      // Steps close on whole seconds, so a round begins just after each.
      if (!(await session.round())) await setTimeout(PAUSE_MS - (Date.now() % PAUSE_MS) + 2);
      emit('round');
    }
  } catch (error) {
    if (!(error instanceof LeaseLostError)) throw error;
  }
}

export default expose({ score });
