// What the commands that read a Prometheus share: the connection, the period and what is said on the way.
import type { Reading } from '@forewarn/backtest';
import { InputError } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import { createPrometheusClient, parseQueries } from '@forewarn/sources';
import { formatTime } from '@forewarn/telemetry';
import { givenSeconds } from './given-seconds.ts';
import { duration, labelPairs, listed } from './option-values.ts';
import { ProgressDisplay } from './progress.ts';
import { readAccess, type PrometheusOptions } from './prometheus-options.ts';
import { printable } from './table.ts';
import { readYamlFile } from './user-file.ts';

const MAX_STEP_SECONDS = 300;
const WEEK_SECONDS = 7 * 86_400;

export interface Session extends Reading {
  display: ProgressDisplay;
  /** Prints each message once. */
  warn(message: string): void;
  warnings: Set<string>;
}

export async function openSession(
  url: string,
  options: PrometheusOptions & { step?: string },
): Promise<Session> {
  const { queries, step, rateWindow } = options;
  const selection = {
    presets: listed(options.preset),
    namespaces: listed(options.namespace),
    labels: labelPairs('--label', options.label),
    queries: queries ? parseQueries(await readYamlFile(queries), queries) : undefined,
    stepSeconds: step ? duration('--step', step, 1, MAX_STEP_SECONDS) : undefined,
    rateWindowSeconds: rateWindow ? duration('--rate-window', rateWindow, 1) : undefined,
  };
  const display = new ProgressDisplay();
  const warnings = new Set<string>();
  function warn(message: string): void {
    if (warnings.has(message)) return;
    warnings.add(message);
    display.stop();
    console.error(`warning: ${printable(message)}`);
  }
  const client = createPrometheusClient(await readAccess(url, options), {
    onWarning: warn,
    onRetry: ({ message }) => warn(`trying again, since ${message}`),
  });
  return { client, selection, display, warn, warnings };
}

/** It ends at the present at the latest, and lasts a week unless its start is given. */
export function givenPeriod({ from, to }: { from?: string; to?: string }): Period {
  const toSeconds = Math.min(givenSeconds('--to', to) ?? Infinity, Math.floor(Date.now() / 1000));
  const fromSeconds = givenSeconds('--from', from) ?? toSeconds - WEEK_SECONDS;
  if (fromSeconds < toSeconds) return { fromSeconds, toSeconds };
  throw new InputError(
    `--from ${formatTime(fromSeconds)} is not before ${formatTime(toSeconds)}. A time with no zone is read as UTC.`,
  );
}
