import { expect, test } from 'vitest';
import { parseMonitorState } from '../src/scoring/monitor-state.ts';

const counts = { recorded: 9, late: 1, future: 0, invalid: 0, overLimit: 0 };
const services = [{ name: 'db', heardSeconds: 100, hasMetrics: true }];
const assembler = { closedSeconds: 100, services, heardSeconds: { metrics: 100 } };
const intake = { assembler, stepSeconds: 5, flushedSeconds: 90, heardSeconds: 101.5, counts };
const incident = { id: crypto.randomUUID(), raisedSeconds: 80 };
const problems = [{ kind: 'drift', message: 'mem is 1000 times its size in training' }];
const unnumbered = { ...intake, incident, driftingSince: { 'metrics/mem': 5 }, health: problems };

test('a state with no version is migrated whole, and what is saved then reads the same', () => {
  const state = parseMonitorState(unnumbered);
  expect(state).toMatchObject({
    intake,
    incidents: { open: [{ id: incident.id, sinceSeconds: 80 }] },
    health: { problems, driftingSince: { 'metrics/mem': 5 } },
  });
  expect(parseMonitorState(JSON.parse(JSON.stringify(state)))).toEqual(state);
});

test.each([
  [{ version: 99 }, /newer Forewarn/],
  [{ ...unnumbered, counts: { ...counts, late: 'x' } }, /damaged at intake\.counts\.late/],
])('a state that cannot be read is refused with the cause', (saved, message) => {
  expect(() => parseMonitorState(saved)).toThrow(message);
});
