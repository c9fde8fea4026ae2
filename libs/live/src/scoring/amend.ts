// Puts closed steps together again, with the telemetry that came after they closed.
import type { Queries } from '@forewarn/store';
import {
  Assembler,
  stateAfter,
  type Naming,
  type RecordedStep,
  type Sighting,
} from '@forewarn/telemetry';
import { readBatchesBySeq } from '../ingest/batches.ts';
import { readSteps } from '../recording/read-steps.ts';

const BATCHES_PER_READ = 50;

export interface Amendment {
  monitor: string;
  /** The steps that end after the first of these, and by the second. */
  fromSeconds: number;
  toSeconds: number;
  stepSeconds: number;
  /** The batches that bear on them, oldest first. */
  seqs: bigint[];
  naming: Naming;
  knownServices: string[];
  places?: Sighting[];
}

/** It yields after each small piece of work, so that new steps can close in between. */
export async function* amendSteps(
  db: Queries,
  { monitor, fromSeconds, toSeconds, stepSeconds, seqs, naming, knownServices, places }: Amendment,
): AsyncGenerator<void, RecordedStep[]> {
  let before: RecordedStep | undefined;
  for await (const step of readSteps(db, monitor, fromSeconds - stepSeconds, fromSeconds))
    before = step;
  const assembler = new Assembler(naming, { ...stateAfter(fromSeconds, before), places });
  for (let at = 0; at < seqs.length; at += BATCHES_PER_READ) {
    for (const stored of await readBatchesBySeq(db, seqs.slice(at, at + BATCHES_PER_READ)))
      if ('batch' in stored) assembler.add(stored.batch, stored.receivedSeconds);
    yield;
  }
  const steps: RecordedStep[] = [];
  for (let end: number; (end = assembler.nextEnd(stepSeconds) ?? Infinity) <= toSeconds;) {
    steps.push(assembler.close(end, stepSeconds, knownServices).step);
    yield;
  }
  return steps;
}
