import { expect, test } from 'vitest';
import { planCases } from '../src/case-plan.ts';

const [MINUTE, HOUR] = [60, 3600];
const minutes = ({ fromSeconds, toSeconds }) => [fromSeconds / MINUTE, toSeconds / MINUTE];
const period = ([from, to]) => ({ fromSeconds: from * MINUTE, toSeconds: to * MINUTE });

// All in minutes: the recording, its incidents, their cases, and the healthy cases.
// prettier-ignore
test.each([
  ['a short healthy recording is one case', [237, 243], [], [], [[237, 243]]],
  ['a long one is cut at multiples of 4 h, and not near an end', [200, 1100], [], [], [[200, 480], [480, 720], [720, 960], [960, 1100]]],
  ['settling lasts as long as the incident', [0, 200], [[90, 95]], [[30, 95]], [[0, 30], [100, 200]]],
  ['settling lasts at least a minute', [0, 200], [[90, 90.5]], [[30, 90.5]], [[0, 30], [91.5, 200]]],
  ['settling lasts at most 30 minutes', [0, 300], [[90, 190]], [[30, 190]], [[0, 30], [220, 300]]],
  ["settling gives way to the next one's lead-in", [0, 150], [[60, 120], [135, 150]], [[0, 120], [125, 150]], []],
  ['under 10 minutes beside an incident is no case', [0, 80], [[69, 70]], [[9, 70]], []],
])('%s', (_, recorded, incidents, cases, healthy) => {
  const spans = incidents.map((each) => ({ ...period(each), isStartKnown: true, leadInSeconds: HOUR }));
  const plan = planCases([period(recorded)], spans, 5);
  expect(plan.incidents.map(minutes)).toEqual(cases);
  expect(plan.healthy.map(minutes)).toEqual(healthy);
});
