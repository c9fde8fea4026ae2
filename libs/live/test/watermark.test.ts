import { expect, test } from 'vitest';
import { Watermark } from '../src/scoring/watermark.ts';

const NOW = 1_800_000_000;
const TIMING = { latenessSeconds: 10, silenceSeconds: 90, stepSeconds: 5 };

const hear = (watermark, clocks: number[], receivedSeconds) =>
  watermark.hear(
    { services: clocks.map((_, i) => `s${i}`), latestSeconds: clocks },
    receivedSeconds,
    TIMING,
  );

function heard(clocks: number[], receivedSeconds = NOW, startedSeconds = NOW) {
  const watermark = new Watermark(startedSeconds);
  hear(watermark, clocks, receivedSeconds);
  return watermark;
}

test.each([
  ['senders in real time run on between their batches', [NOW - 3, NOW - 1, NOW], NOW + 5 - 10],
  ['one clock that is ahead closes nothing early', [NOW, NOW, NOW + 250], NOW + 5 - 10],
  ['nor does a lone one', [NOW + 250], NOW + 5 - 10],
  ['one that is years behind holds nothing back', [1e9, NOW, NOW], NOW + 5 - 10],
  ['a replay goes by its own time', [1e9, 1e9, 1e9 + 1], 1e9 - 10],
  ['a sender in the present does not end a replay', [1e9, 1e9, NOW], 1e9 - 10],
  ['senders that catch up after an outage are waited for', [NOW - 60, NOW - 50, NOW], NOW - 60],
])('%s', (_, clocks, expected) => {
  expect(heard(clocks).at(NOW + 5, null, TIMING)).toBe(expected);
});

test('after silence, what was sent is closed, but for a clock far ahead', () => {
  const watermark = heard([1e9, 1e9 + 2, 1e9 + 3, NOW]);
  expect(watermark.at(NOW + 90, null, TIMING)).toBe(1e9 + 2 - 10);
  expect(watermark.at(NOW + 91, null, TIMING)).toBe(1e9 + 3);
});

test("the server's own downtime is not the senders' silence", () => {
  const watermark = heard([NOW, NOW], NOW, NOW + 600);
  expect(watermark.at(NOW + 605, null, TIMING)).toBe(NOW - 10);
});

test('services that have gone stop holding back those that go on', () => {
  const watermark = heard([1e9, 1e9, 1e9]);
  for (let t = 10; t <= 60; t += 10) hear(watermark, [1e9 + 440 + t], NOW + t);
  expect(watermark.at(NOW + 60, null, TIMING)).toBe(1e9 - 10);
  expect(watermark.at(NOW + 91, null, TIMING)).toBe(1e9 + 490);
});

test('steps between the exports of a slow sender close on time, and stop when one is missed', () => {
  const watermark = heard([NOW]);
  for (const t of [60, 120]) hear(watermark, [NOW + t], NOW + t);
  expect(watermark.at(NOW + 160, NOW + 145, TIMING)).toBe(NOW + 150);
  expect(watermark.at(NOW + 205, NOW + 175, TIMING)).toBe(NOW + 175);
});
