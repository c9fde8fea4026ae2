// TPE against random search and Optuna's TPE, on standard test functions.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { suggest, type Observation, type Search } from '@forewarn/search';
import { median, min, range, sum } from 'd3-array';
import { check } from '../check.ts';

const SEEDS = 20;
const TRIALS = 100;
/** A one-sided Mann-Whitney test at the 5% level. */
const Z_CRITICAL = 1.645;

interface TestFunction {
  bounds: [number, number][];
  /** The height above the function's minimum. */
  regret(x: number[]): number;
}

const cube = (keys: number, low: number, high: number): [number, number][] =>
  range(keys).map(() => [low, high]);
const { PI, E, cos, exp, sqrt } = Math;

// optuna-peer.py has the same functions.
const FUNCTIONS: Record<string, TestFunction> = {
  branin: {
    bounds: [
      [-5, 10],
      [0, 15],
    ],
    regret: ([x = 0, y = 0]) =>
      (y - (5.1 * x * x) / (4 * PI * PI) + (5 * x) / PI - 6) ** 2 +
      10 * (1 - 1 / (8 * PI)) * cos(x) +
      9.602113,
  },
  rosenbrock: {
    bounds: cube(3, -5, 10),
    regret: (x) => sum(x.slice(1), (v, i) => 100 * (v - x[i]! ** 2) ** 2 + (1 - x[i]!) ** 2),
  },
  rastrigin: {
    bounds: cube(4, -4, 6),
    regret: (x) => sum(x, (v) => 10 + v * v - 10 * cos(2 * PI * v)),
  },
  ackley: {
    bounds: cube(5, -20, 40),
    regret: (x) =>
      20 +
      E -
      20 * exp(-0.2 * sqrt(sum(x, (v) => v * v) / x.length)) -
      exp(sum(x, (v) => cos(2 * PI * v)) / x.length),
  },
  'styblinski-tang': {
    bounds: cube(6, -5, 5),
    regret: (x) => sum(x, (v) => (v ** 4 - 16 * v * v + 5 * v) / 2 + 39.166166),
  },
};

function bestRegrets(method: Search['method'], { bounds, regret }: TestFunction): number[] {
  const space = Object.fromEntries(
    bounds.map(([low, high], i) => [
      `x${i}`,
      { min: low, max: high, scale: 'linear' as const, integer: false },
    ]),
  );
  return range(SEEDS).map((seed) => {
    const history: Observation[] = [];
    while (history.length < TRIALS) {
      const point = suggest({ method, space, seed }, history)!;
      history.push({ point, loss: regret(Object.values(point) as number[]) });
    }
    return min(history, ({ loss }) => loss)!;
  });
}

function optunaRegrets(python: string): { version: string; regrets: Record<string, number[]> } {
  const script = fileURLToPath(new URL('optuna-peer.py', import.meta.url));
  const input = JSON.stringify({ seeds: SEEDS, trials: TRIALS, functions: FUNCTIONS });
  return JSON.parse(execFileSync(python, [script], { input, encoding: 'utf8', timeout: 600_000 }));
}

function isLower(ours: number[], theirs: number[]): boolean {
  const wins = sum(ours, (a) => theirs.filter((b) => a < b).length);
  return (wins - SEEDS ** 2 / 2) / sqrt((SEEDS ** 2 * (2 * SEEDS + 1)) / 12) > Z_CRITICAL;
}

const typical = (regrets: number[]): string => median(regrets)!.toPrecision(3);

export function benchSearch(python: string | undefined): void {
  console.log(`\nMedian regret after ${TRIALS} trials, over ${SEEDS} seeds`);
  const optuna = python ? optunaRegrets(python) : undefined;
  for (const [name, testFunction] of Object.entries(FUNCTIONS)) {
    const [tpe, random] = [bestRegrets('tpe', testFunction), bestRegrets('random', testFunction)];
    check(
      isLower(tpe, random),
      `${name}: TPE beats random search (${typical(tpe)} against ${typical(random)})`,
    );
    const peer = optuna?.regrets[name];
    if (peer)
      check(
        !isLower(peer, tpe),
        `${name}: TPE is no worse than Optuna ${optuna.version} (${typical(tpe)} against ${typical(peer)})`,
      );
  }
  if (!optuna) console.log('SKIP  Optuna: pass --python with a Python that has it');
}
