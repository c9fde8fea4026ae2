import { DEFAULT_SCORING } from '@forewarn/contracts';
import { layoutOf } from '@forewarn/features';
import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { explainer } from '../src/evidence.ts';

const KINDS = [...'abcdefgh'];
const features = {
  channels: KINDS.map((kind) => ({ modality: 'metrics', kind })),
  differences: true,
  marked: [],
} as any;
const { offsets, widths } = layoutOf(features);

/** A model that is sure of its one service as soon as any series is far out. */
const signalsOf = (windows) =>
  windows.map((window) => {
    const levels = offsets.map((at) => window.at(-1).inputs.metrics.values[at]);
    return { ranking: [{ service: 'db', score: Number(Math.max(...levels) > 1) }] };
  });

function reasonsFor(levelOf) {
  const window = range(12).map((t) => {
    const values = new Float32Array(widths.metrics!);
    for (const [c, kind] of KINDS.entries()) values[offsets[c]!] = levelOf(kind, t);
    return { timeSeconds: t, services: ['db'], inputs: { metrics: { values } } };
  });
  const { attribute } = explainer(
    { features, scoring: DEFAULT_SCORING, signalsOf, entryServices: [] } as any,
    [],
  );
  return attribute(window as any, 'db', null).signals.map(({ kind, effect }) => [kind, effect]);
}

test('a series that has only just risen is found among noisier ones', () => {
  expect(reasonsFor((kind, t) => (kind === 'h' ? 2 * Number(t === 11) : 0.5))).toEqual([['h', 1]]);
});

test('series that are not tried do not hide the effect of those that are', () => {
  expect(reasonsFor((kind) => 9 - KINDS.indexOf(kind))).toEqual(
    [...'abc'].map((kind) => [kind, 0.5]),
  );
});
