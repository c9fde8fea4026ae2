import { DEFAULT_SCORING, resolveConfig } from '@forewarn/contracts';
import { layoutOf } from '@forewarn/features';
import { expect, test } from 'vitest';
import { signalReader } from '../src/index.ts';

const KINDS = {
  metrics: ['cpu', 'workload'],
  logs: ['log-errors', 'log-lines'],
  traces: ['duration-90', 'spans'],
};
const channels = Object.entries(KINDS).flatMap(([modality, kinds]) =>
  kinds.map((kind) => ({ modality, kind })),
);
const features = { channels, marked: [], differences: true, global: null } as any;
const { offsets, widths, positions } = layoutOf(features);
const setting = { config: resolveConfig(), features, scoring: DEFAULT_SCORING };

/** For a window in which each service holds the given levels, or is silent if it has null. */
function rankingOf(levels, serviceScores) {
  const services = Object.keys(levels);
  const inputs = {};
  channels.forEach(({ modality, kind }, c) => {
    const { values } = (inputs[modality] ??= {
      values: new Float32Array(services.length * widths[modality]),
    });
    services.forEach((service, v) => {
      const at = v * widths[modality] + offsets[c]!;
      values[at] = levels[service]?.[kind] ?? 0;
      values[at + positions!.present] = levels[service] ? 1 : 0;
    });
  });
  const predict = () => [{ faultLogit: 9, failureLogit: 0, serviceScores }];
  return signalReader(setting, { predict })([Array(12).fill({ services, inputs })])[0]!.ranking;
}

test.each([
  ['one that moved, before a calm favourite of the network', { cpu: 2.5 }, {}, [-3, 4], 'a'],
  ['one that fell, too', { cpu: -2.5 }, {}, [-3, 4], 'a'],
  ['one whose logs moved', { 'log-errors': 2.5 }, {}, [-3, 4], 'a'],
  ['one whose spans grew slow', { 'duration-90': 2.5 }, {}, [-3, 4], 'a'],
  ["the network's choice, of two that moved", { cpu: 3 }, { cpu: 2.5 }, [-3, 4], 'b'],
  ['a silent one that the network suspects', null, { cpu: 3 }, [4, 2], 'a'],
  ['no silent one that it does not', null, { cpu: 3 }, [-3, 2], 'b'],
])('the first suspect is %s', (_, a, b, logits, suspect) => {
  const [first] = rankingOf({ a, b }, logits);
  expect(first!.service).toBe(suspect);
  expect(first!.score).toBeGreaterThan(0.5);
});

test.each(['workload', 'log-lines', 'spans'])(
  "a surge in %s adds nothing to a service's score",
  (kind) => {
    const b = { cpu: 1 };
    expect(rankingOf({ a: { [kind]: 3 }, b }, [0, 1])).toEqual(rankingOf({ a: {}, b }, [0, 1]));
  },
);
