import { createHash } from 'node:crypto';
import {
  STAGE_NAMES,
  type Config,
  type StageDependencies,
  type StageName,
} from '@forewarn/contracts';
import stringify from 'safe-stable-stringify';

export interface Pipeline {
  stages: Record<StageName, StageDependencies>;
  /** A hash of the code that runs the stages. */
  codeVersion: string;
}

export interface PlannedJob {
  id: string;
  stage: StageName;
  needs: string[];
}

/**
 * An experiment's jobs, in order. Stages are pure, so a job's id can stand for its artifact in the
 * ids of later jobs, and every id is known before anything runs.
 */
export function planJobs(
  { stages, codeVersion }: Pipeline,
  datasetArtifact: string,
  config: Config,
): PlannedJob[] {
  const jobs: PlannedJob[] = [];
  for (const stage of STAGE_NAMES) {
    const needs = stages[stage].needs.map((name) => jobs.find((job) => job.stage === name)!.id);
    const reads = stages[stage].reads(config);
    const identity = stringify({ stage, codeVersion, datasetArtifact, needs, reads });
    jobs.push({ id: createHash('sha256').update(identity!).digest('hex'), stage, needs });
  }
  return jobs;
}
