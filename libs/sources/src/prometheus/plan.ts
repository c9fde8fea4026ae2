// What to ask a server and at what step: the user's own queries, discovery's, or both.
import { InputError } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import type { PrometheusClient } from './client.ts';
import {
  discover,
  exportersIn,
  type Discovery,
  type DiscoveryScope,
} from './discovery/discover.ts';
import { withTiming, type QueriesFile, type QuerySet } from './queries.ts';

/** Holds two scrapes at Prometheus's default of one a minute. */
const RATE_WINDOW_SECONDS = 120;
const MIN_STEP_SECONDS = 5;
/** A long period is read at one of these steps, if the scrape interval would give too many rows. */
const LONGER_STEPS_SECONDS = [15, 30, 60];

export interface Selection extends DiscoveryScope {
  /** With these and no preset, nothing is discovered. */
  queries?: QueriesFile;
  stepSeconds?: number;
  rateWindowSeconds?: number;
}

export interface Plan {
  /** The user's own come first, so that they replace what was discovered. */
  sets: QuerySet[];
  stepSeconds: number;
  windowSeconds: number;
  discovery?: Discovery;
}

export interface StepChoice {
  /** The step for a user's queries that state none, with which no scrape interval is found. */
  defaultSeconds: number;
  /** The step is lengthened, up to a minute, to keep the period to this many rows. */
  maxRows?: number;
}

/** Whether nothing says what to read, so that discovery chooses that, the step and the rate windows. */
export const isAutomatic = ({
  presets,
  queries,
}: {
  presets: string[];
  queries?: object;
}): boolean => presets.length === 0 && !queries;

/** Throws if the selection is wrong. It sends nothing. */
export function requireSelection(selection: Selection): void {
  exportersIn(selection);
  if (selection.presets.length === 0 && selection.queries?.metrics.length === 0)
    throw new InputError(`${selection.queries.name} has no metrics. Add some, or leave it out.`);
}

export async function planQueries(
  client: PrometheusClient,
  selection: Selection,
  period: Period,
  { defaultSeconds, maxRows = Infinity }: StepChoice,
): Promise<Plan> {
  requireSelection(selection);
  const { queries, presets, rateWindowSeconds } = selection;
  const discovery =
    queries && presets.length === 0 ? undefined : await discover(client, selection, period);

  const scrapeSeconds = Math.max(MIN_STEP_SECONDS, discovery?.scrapeSeconds ?? defaultSeconds);
  const spanSeconds = period.toSeconds - (discovery?.firstSeconds ?? period.fromSeconds);
  const steps = [scrapeSeconds, ...LONGER_STEPS_SECONDS.filter((step) => step > scrapeSeconds)];
  const stepSeconds =
    selection.stepSeconds ??
    queries?.stepSeconds ??
    steps.find((step) => spanSeconds / step <= maxRows) ??
    steps.at(-1)!;

  // A model that was trained with a preset's or a file's window must go on getting that one.
  const fixedSeconds =
    rateWindowSeconds ??
    (isAutomatic(selection) ? undefined : Math.max(RATE_WINDOW_SECONDS, stepSeconds));
  const windowSeconds = fixedSeconds ?? discovery!.windowSeconds(stepSeconds);
  const sets = [queries, discovery?.queries(stepSeconds, fixedSeconds)].flatMap((set) =>
    set ? [withTiming(set, stepSeconds, windowSeconds)] : [],
  );
  return { sets, stepSeconds, windowSeconds, discovery };
}
