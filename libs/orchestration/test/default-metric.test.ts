import { sweepRequestSchema } from '@forewarn/contracts';
import { expect, test } from 'vitest';
import { resolveSweep } from '../src/sweeps/settings.ts';

const widths = { 'network.hidden': { values: [8, 16] } };

test.each([
  ['riskAuprc', { parameters: widths }],
  ['plantedAuprc', { parameters: widths, config: { model: 'anomaly' } }],
  ['plantedAuprc', { parameters: { model: { values: ['gat', 'gnn'] } } }],
  ['detection.auprc', { variants: { labelled: {}, unlabelled: { model: 'anomaly' } } }],
])('a sweep chooses by %s, which all its models have, given %j', (name, request) => {
  const parsed = sweepRequestSchema.parse({ dataset: 'shop', method: 'grid', ...request });
  expect(resolveSweep(parsed).metric).toEqual({ name, goal: 'maximize' });
});
