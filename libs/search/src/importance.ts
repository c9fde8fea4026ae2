// fANOVA (Hutter, Hoos and Leyton-Brown, 2014): a random forest is fitted to the trials, and a
// parameter's importance is the variance of the forest's prediction along it, with the others averaged
// out. Unlike the paper, a range is cut into equal cells, so that choices and ranges are treated alike.
import { greatest, mean, range, sort, sum } from 'd3-array';
import { randomInt, randomLcg } from 'd3-random';
import {
  isChoice,
  toUnit,
  type Choice,
  type Point,
  type Range,
  type Space,
  type Value,
} from './space.ts';

const TREES = 32;
const MAX_DEPTH = 6;
const CELLS_IN_RANGE = 16;

interface Axis {
  cells: number;
  isOrdered: boolean;
  cellOf(value: Value): number;
}

/** A trial, with its cell on each axis. */
interface Sample {
  cells: number[];
  result: number;
}

/** For each axis, the cells that a part of the space covers. */
type Box = number[][];

interface Leaf {
  box: Box;
  result: number;
}

function axisOf(parameter: Choice | Range): Axis {
  if (isChoice(parameter)) {
    const texts = parameter.values.map((value) => JSON.stringify(value));
    const cellOf = (value: Value): number => texts.indexOf(JSON.stringify(value));
    return { cells: texts.length, isOrdered: false, cellOf };
  }
  const cells = CELLS_IN_RANGE;
  const cellOf = (value: Value): number =>
    Math.min(cells - 1, Math.floor(cells * toUnit(parameter, value as number)));
  return { cells, isOrdered: true, cellOf };
}

interface Split {
  axis: number;
  /** The cells on one side. */
  left: number[];
  /** The fall in squared error. */
  gain: number;
}

/** Choices are put in order of their mean result, in which the best split is always one cut. */
function splitsAlong(axis: number, { cells, isOrdered }: Axis, samples: Sample[]): Split[] {
  const [counts, sums] = [new Float64Array(cells), new Float64Array(cells)];
  const centre = mean(samples, ({ result }) => result)!;
  for (const sample of samples) {
    counts[sample.cells[axis]!]!++;
    sums[sample.cells[axis]!]! += sample.result - centre;
  }
  const tried = range(cells).filter((cell) => counts[cell]! > 0);
  const order = isOrdered ? tried : sort(tried, (cell) => sums[cell]! / counts[cell]!);
  let [count, total] = [0, 0];
  return order.slice(0, -1).map((cell, i) => {
    count += counts[cell]!;
    total += sums[cell]!;
    const left = isOrdered ? range((cell + order[i + 1]!) / 2) : order.slice(0, i + 1);
    return { axis, left, gain: total ** 2 * (1 / count + 1 / (samples.length - count)) };
  });
}

function growTree(
  axes: Axis[],
  samples: Sample[],
  box: Box,
  depth: number,
  draw: () => number,
): Leaf[] {
  const splits = depth < MAX_DEPTH ? axes.flatMap((axis, i) => splitsAlong(i, axis, samples)) : [];
  // Among few trials several parameters often split equally well, and the first must not always win.
  const best = greatest(splits, ({ gain }) => gain * (1 + 1e-9 * draw()));
  if (!best?.gain) return [{ box, result: mean(samples, ({ result }) => result)! }];
  const { axis, left } = best;
  return [true, false].flatMap((side) => {
    const isHere = (cell: number): boolean => left.includes(cell) === side;
    const here = samples.filter(({ cells }) => isHere(cells[axis]!));
    return growTree(axes, here, box.with(axis, box[axis]!.filter(isHere)), depth + 1, draw);
  });
}

/** The variance, over one axis, of the forest's mean over all the others. */
function mainEffect(axes: Axis[], axis: number, leaves: Leaf[]): number {
  const means = new Float64Array(axes[axis]!.cells);
  for (const { box, result } of leaves) {
    const share = box.reduce(
      (p, { length }, i) => (i === axis ? p : (p * length) / axes[i]!.cells),
      1,
    );
    for (const cell of box[axis]!) means[cell]! += (share * result) / TREES;
  }
  const centre = mean(means)!;
  return mean(means, (value) => (value - centre) ** 2)!;
}

/** Each parameter's share of the main effects, greatest first. Empty if no result differs. */
export function importances(
  space: Space,
  trials: { point: Point; result: number }[],
): { key: string; importance: number }[] {
  if (trials.every(({ result }) => result === trials[0]!.result)) return [];
  const keys = Object.keys(space);
  const axes = Object.values(space).map(axisOf);
  const samples = trials.map(({ point, result }) => ({
    cells: keys.map((key, i) => axes[i]!.cellOf(point[key]!)),
    result,
  }));
  const draw = randomLcg(0);
  const pick = randomInt.source(draw)(samples.length);
  const whole = axes.map(({ cells }) => range(cells));
  const leaves = range(TREES).flatMap(() =>
    growTree(
      axes,
      samples.map(() => samples[pick()]!),
      whole,
      0,
      draw,
    ),
  );
  const effects = keys.map((_, axis) => mainEffect(axes, axis, leaves));
  const total = sum(effects);
  if (total === 0) return [];
  const shares = keys.map((key, i) => ({ key, importance: effects[i]! / total }));
  return sort(shares, ({ importance }) => -importance);
}
