import { formatTime } from '@forewarn/telemetry';
import { describe, expect, test } from 'vitest';
import { addIncident, confirmIncident, dismissIncident } from '../src/index.ts';
import { dateOf, packStep } from '../src/steps.ts';
import { db, rig } from './rig.ts';

const T = 1.7e9;
const at = (hours) => formatTime(T + Math.round(3600 * hours));

/** A recording from hour 0 to 24 with nothing between 3 and 6, and an alarm from 12 to 12.5. */
async function alarm() {
  const { name: monitorName } = await rig();
  const data = [0, 3, 6, 9, 12, 24].map((hours) => {
    const timeSeconds = T + 3600 * hours;
    const content = packStep({ timeSeconds, values: [['db', 'metrics', 'cpu', 1]] } as any);
    return { monitorName, time: dateOf(timeSeconds), seconds: 5, hasValues: true, content };
  });
  await db.recordedStep.createMany({ data });
  const raisedBy = { prediction: { ranking: [{ service: 'db' }] } };
  return db.incident.create({
    data: { monitorName, raisedAt: at(12), resolvedAt: at(12.5), raisedBy },
  });
}

describe('verdicts', () => {
  test('times must fit the recording and the alarm', async () => {
    const { id, monitorName: monitor } = await alarm();
    for (const [times, refusal] of [
      [{ failure: at(33), end: at(34) }, /the failure, .* is outside the recording/],
      [{ start: at(-9) }, /the start, .* is outside the recording/],
      [{ start: at(20.9), end: at(21.5) }, /apart from the alarm/],
      [{ failure: at(21) }, /apart from the alarm/],
      [{ start: at(2.9), end: at(3.5) }, /apart from the alarm/],
    ] as const)
      await expect(confirmIncident(db, id, times, 'ann')).rejects.toThrow(refusal);
    const add = (from, to) => addIncident(db, { monitor, start: at(from), end: at(to) }, 'ann');
    await expect(add(33, 34)).rejects.toThrow(/outside the recording/);
    await expect(add(4, 5)).rejects.toThrow(/recorded nothing around/);
    expect(await add(8.9, 9.2)).toMatchObject({ verdict: 'confirmed' });

    await db.recordedStep.deleteMany({ where: { monitorName: monitor, time: { lt: at(20) } } });
    const times = { start: at(11.5), failure: at(12.1), end: at(13) };
    expect(await confirmIncident(db, id, times, 'ann')).toMatchObject({ service: 'db' });
  });

  test("two people's verdicts conflict, and a note keeps its author", async () => {
    const { id } = await alarm();
    const both = await Promise.allSettled(
      ['ann', 'ann'].map((who) =>
        dismissIncident(db, id, { note: 'a load test', revision: 0 }, who),
      ),
    );
    expect(both.map(({ status }) => status).toSorted()).toEqual(['fulfilled', 'rejected']);
    for (const revision of [undefined, 0])
      await expect(confirmIncident(db, id, { revision }, 'bob')).rejects.toThrow(
        /dismissed by ann.*revision, 1/,
      );
    expect(
      await confirmIncident(db, id, { revision: 1, note: 'a load test' }, 'bob'),
    ).toMatchObject({
      verdict: 'confirmed',
      reviewedBy: 'bob',
      noteBy: 'ann',
    });
    expect(await confirmIncident(db, id, { note: 'real' }, 'bob')).toMatchObject({
      noteBy: 'bob',
      revision: 3,
    });
  });
});
