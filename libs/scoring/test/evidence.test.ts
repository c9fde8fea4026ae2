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

const windowOf = (levelOf, endSeconds = 11): any =>
  range(12).map((t) => {
    const values = new Float32Array(widths.metrics!);
    for (const [c, kind] of KINDS.entries()) values[offsets[c]!] = levelOf(kind, t);
    return { timeSeconds: endSeconds - 11 + t, services: ['db'], inputs: { metrics: { values } } };
  });

function attributeBy(model) {
  const observer = { features, scoring: DEFAULT_SCORING, signalsOf: model, entryServices: [] };
  return explainer(observer as any, []).attribute;
}

const reasonsFor = (levelOf) =>
  attributeBy(signalsOf)(windowOf(levelOf), 'db', null).signals.map(({ kind, effect }) => [
    kind,
    effect,
  ]);

test('a series that has only just risen is found among noisier ones', () => {
  expect(reasonsFor((kind, t) => (kind === 'h' ? 2 * Number(t === 11) : 0.5))).toEqual([['h', 1]]);
});

test('series that are not tried do not hide the effect of those that are', () => {
  expect(reasonsFor((kind) => 9 - KINDS.indexOf(kind))).toEqual(
    [...'abc'].map((kind) => [kind, 0.5]),
  );
});

test.each([
  ['with evidence, ever less often', () => 2, [0, 15, 30, 60]],
  ['with none, every 15 s', () => 0.5, [0, 15, 30, 45, 60, 75]],
  ['with nothing to try, as soon as there is', (time) => (time < 50 ? 0 : 2), [50]],
])('the model is asked again: %s', (_, levelAt, expected) => {
  const asked: number[] = [];
  const attribute = attributeBy((windows) => {
    asked.push(windows[0].at(-1).timeSeconds);
    return signalsOf(windows);
  });
  let last: any = null;
  for (const time of range(0, 80, 5))
    last = attribute(
      windowOf(() => levelAt(time), time),
      'db',
      last,
    );
  expect(asked).toEqual(expected);
});

test("a large system's trials go through the model one by one, and find the same", () => {
  const small = windowOf((kind) => 9 - KINDS.indexOf(kind));
  const services = ['db', ...range(1100).map(String)];
  const large = small.map((frame) => {
    const values = new Float32Array(services.length * widths.metrics!);
    values.set(frame.inputs.metrics.values);
    return { ...frame, services, inputs: { metrics: { values } } };
  });
  const sizes = new Set<number>();
  const attribute = attributeBy((windows) => {
    sizes.add(windows.length);
    return signalsOf(windows);
  });
  expect(attribute(large, 'db', null)).toEqual(attributeBy(signalsOf)(small, 'db', null));
  expect([...sizes]).toEqual([1]);
});
