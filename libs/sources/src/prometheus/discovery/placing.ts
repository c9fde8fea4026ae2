// Keeps a service's place through a query, in labels that mean the same whichever exporter it is from.
import { placeLabelsOf, type Exporter } from '@forewarn/telemetry';
import { relabel, withFirst } from '../promql.ts';
import type { Metric } from './survey.ts';

export interface Placing {
  /** The metric's own labels that give its place. */
  read: string[];
  /** Those that give it after `rewritten`. */
  kept: string[];
  rewritten(vector: string): string;
  isRewritten: boolean;
}

/** Copies the first of `from` that a series has. */
export const copied = (vector: string, to: string, from: string[]): string =>
  from.length > 1 ? withFirst(vector, to, from) : relabel(vector, to, from[0]!, ['(.*)', '$1']);

export function placingOf({ labels, namespacedJob }: Metric, exporter: Exporter): Placing {
  const has = (label: string): boolean => labels.has(label);
  const [own, usual] = [placeLabelsOf(has, exporter), placeLabelsOf(() => false)];
  const [read, kept]: [string[], string[]] = [[], []];
  const steps: ((vector: string) => string)[] = [];
  for (const part of Object.keys(own) as (keyof typeof own)[]) {
    const [from, to] = [own[part].filter(has), usual[part][0]!];
    read.push(...from);
    if (from.every((label) => usual[part].includes(label))) kept.push(...from);
    else {
      kept.push(to);
      steps.push((vector) => copied(vector, to, from));
    }
  }
  const [service] = own.service;
  if (namespacedJob && service && !has(service)) {
    read.push(namespacedJob);
    kept.push(service);
    steps.push((vector) => relabel(vector, service, namespacedJob, ['(?:(.*)/)?.*', '$1']));
  }
  return {
    read,
    kept,
    rewritten: (vector) => steps.reduce((inner, step) => step(inner), vector),
    isRewritten: steps.length > 0,
  };
}
