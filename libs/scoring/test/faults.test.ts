import { DEFAULT_SCORING as scoring, resolveConfig } from '@forewarn/contracts';
import { planSampling } from '@forewarn/features';
import { expect, test } from 'vitest';
import { initialPolicyState } from '../src/alarm-policy.ts';
import { alarmTiming, isPaging, policyStep } from '../src/index.ts';

// Its window is a minute long.
const config = resolveConfig({ features: { normalisation: 'baseline' } });
const step = policyStep(
  {
    thresholds: { warning: 0, clear: -0.5, critical: 0 },
    riskModel: null,
    scoring,
    features: { plan: planSampling(config, 5) } as any,
    calls: [{ caller: 'b', callee: 'a' }],
  },
  alarmTiming(config, 5),
);

/**
 * A stretch is its seconds, what the model sees (. nothing, f a fault, F one that will fail), and its
 * ranking, as each service with its movement, or with ? if it is unseen. Returns each change of the
 * open faults, as the time, and each fault's service and start. A capital is critical.
 */
function changes(...stretches: string[]): string {
  const state = initialPolicyState();
  const found: string[] = [];
  let [timeSeconds, last] = [0, ''];
  for (const stretch of stretches) {
    const [seconds, seen, ...services] = stretch.split(' ');
    const ranking = services.map((each, i) => ({
      service: each[0]!,
      score: 0.6 / (i + 1),
      movement: Number(each.slice(1)) || undefined,
    }));
    const unseen = new Map(services.filter((each) => each[1] === '?').map((each) => [each[0]!, 5]));
    const signals = {
      faultLogit: seen === '.' ? -1 : 1,
      failureLogit: seen === 'F' ? 1 : -1,
      ranking,
    };
    for (const until = timeSeconds + Number(seconds); timeSeconds < until; timeSeconds += 5) {
      const prediction = step(state, {
        timeSeconds,
        violating: false,
        strain: null,
        signals,
        unseen,
      } as any);
      const faults = state.alarm?.faults ?? [];
      if (state.alarm) expect(prediction.ranking[0]!.service).toBe(faults[0]!.service);
      const now = faults
        .map((f) => (isPaging(f) ? f.service.toUpperCase() : f.service) + f.sinceSeconds)
        .join('+');
      if (now !== last) found.push(`${timeSeconds}:${now || 'ok'}`);
      last = now;
    }
  }
  return found.join(' ');
}

// prettier-ignore
test.each([
  ['a young alarm follows the model', ['20 f b2 a2', '60 f a4 b2'], '0:b0 20:a0'],
  ['a victim that the model takes for the cause later changes nothing', ['120 f a4 b3', '120 f b3 a4'], '0:a0'],
  ['one that has moved much further all along is a correction', ['120 f b2 a4', '60 f a4 b2'], '0:b0 130:a0'],
  ['a fading alarm keeps its suspect', ['120 f a4 b3', '20 f b1.5 a1', '20 f c0.4 a0.2', '30 . c0.4 a0.2'], '0:a0 170:ok'],
  ['a second fault stands beside the first, until that is calm', ['120 f a3 c0.3', '60 f c4 a3', '60 f c4 a0.3'], '0:a0 130:c130+a0 190:c130'],
  ['so does one in a victim', ['120 f a3 b2', '60 f b5 a3'], '0:a0 130:b130+a0'],
  ['a page waits for no confirmation, and names the second', ['120 f a3 c0.3', '30 F c0.9 a3'], '0:a0 125:C125+a0'],
  ['a page that is being held follows a correction', ['20 F b2 a2', '20 f b2 a2', '400 f a4 b2'], '0:b0 5:B0 40:A0 330:a0'],
  ['and does not delay the page of a second fault', ['60 F a3 c0.3', '60 f a3 c0.3', '30 F c0.9 a3'], '0:a0 5:A0 125:C125+A0'],
  ['a moment of doubt is no second fault', ['120 f a3 c0.3', '10 f c1.5 a3', '60 f a3 c0.3'], '0:a0'],
  ['a silent suspect keeps its page, and is not replaced by its failing caller', ['120 F a4 b0.3', '300 f b5 a?', '60 . b0.3 a?'], '0:a0 5:A0'],
  ['a fault elsewhere meanwhile is still noticed', ['120 f a4 c0.3', '60 . c0.3 a?', '60 f c4 a?'], '0:a0 190:c190+a0'],
  ['a window after it returns, it can be seen to have recovered', ['120 f a4', '300 . a?', '90 . a0.3'], '0:a0 480:ok'],
  ['after an hour in which nothing else is wrong, it was removed', ['120 f a4', '4000 . a?'], '0:a0 3730:ok'],
])('%s', (_, stretches, expected) => {
  expect(changes(...stretches)).toBe(expected);
});
