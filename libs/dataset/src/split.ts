import { createHash } from 'node:crypto';
import type { Config, Role } from '@forewarn/contracts';
import { groups, range, sort } from 'd3-array';

export const MIN_INCIDENTS = 5;

/** With fewer cases to learn from than these in any role, the dataset is cross-validated instead. */
const MIN_HELD_OUT = { train: 10, validation: 4, test: 2 };

export interface Assignment {
  role: Role;
  fold: number | null;
}

/** A number in [0, 1) that depends on nothing but the case's name and the seed. */
const position = (name: string, seed: number): number =>
  createHash('sha256').update(`${seed}\0${name}`).digest().readUInt32BE() / 2 ** 32;

/**
 * At most `maxCases` cases with an incident, and as many without. They are spaced evenly by
 * position, so each role keeps its share and each case its role.
 */
export function capCases<T extends { name: string; incident: unknown }>(
  cases: T[],
  { maxCases, seed }: Config['split'],
): T[] {
  if (maxCases === null) return cases;
  const kept = new Set(
    groups(cases, (c) => c.incident !== null).flatMap(([, group]) => {
      const inOrder = sort(group, (c) => position(c.name, seed));
      const count = Math.min(maxCases, group.length);
      return range(count).map((i) => inOrder[Math.floor(((i + 0.5) * group.length) / count)]);
    }),
  );
  return cases.filter((c) => kept.has(c));
}

export function splitCases(
  cases: { name: string; hasIncident: boolean }[],
  split: Config['split'],
  labelFree: boolean = false,
): Assignment[] {
  const positions = cases.map(({ name }) => position(name, split.seed));
  const roles = positions.map((at): Role => {
    if (at < split.test) return 'test';
    return at < split.test + split.validation ? 'validation' : 'train';
  });
  const enough = (role: keyof typeof MIN_HELD_OUT): boolean =>
    cases.filter((c, i) => (labelFree || c.hasIncident) && roles[i] === role).length >=
    MIN_HELD_OUT[role];
  if (enough('train') && enough('validation') && (split.test === 0 || enough('test')))
    return roles.map((role) => ({ role, fold: null }));

  // Dealt out in turn, incidents first, so that every fold has its share of them.
  const key = (i: number): number => positions[i]! + Number(!cases[i]!.hasIncident);
  const dealt = [...cases.keys()].toSorted((a, b) => key(a) - key(b));
  const assignments: Assignment[] = [];
  dealt.forEach(
    (i, turn) => (assignments[i] = { role: 'crossValidation', fold: turn % split.folds }),
  );
  return assignments;
}
