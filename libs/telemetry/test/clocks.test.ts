import { range, sum } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { csv, read, T } from './reading.ts';

const spelled = (milliseconds) =>
  new Date(milliseconds).toISOString().slice(0, 19).replace('T', ' ');
/** Minutes from midnight in New York on the night that 01:00 to 02:00 came twice. */
const local = (minute) => spelled(Date.UTC(2024, 10, 3, 0, minute < 120 ? minute : minute - 60));
const minutes = range(240);
const gapsOf = ({ times }) => [...new Set(times.slice(1).map((time, i) => time - times[i]))];

describe('an hour that comes twice', () => {
  const long = (rows) => csv('time,service,metric,value', ...rows);
  const row = (metric) => (m) => [local(m), 'web', metric, m];

  test.each(
    Object.entries({
      wide: csv('time,web_cpu', ...minutes.map((m) => [local(m), m])),
      'wide, newest first': csv('time,web_cpu', ...minutes.toReversed().map((m) => [local(m), m])),
      'long, by time': long(minutes.flatMap((m) => [row('mem')(m), row('cpu')(m)])),
      'long, by series': long([...minutes.map(row('mem')), ...minutes.map(row('cpu'))]),
    }),
  )('is kept in a table that is %s', async (_, content) => {
    const result = await read({ 'metrics.csv': content });
    expect(result.series['web/cpu']).toEqual(minutes);
    expect(gapsOf(result)).toEqual([60]);
    expect(result.notes).toEqual([expect.stringMatching(/01:00 on 2024-11-03 comes twice/)]);
  });

  test('is kept in logs and spans, also in a file that begins after it', async () => {
    const { series } = await read(
      {
        'logs/a.csv': csv(
          'time,service,message',
          ...minutes.slice(0, 200).map((m) => [local(m), 'web,ok']),
        ),
        'logs/web.log': minutes
          .slice(200)
          .map((m) => `${local(m)} ok\n`)
          .join(''),
        'traces.csv': csv(
          'service,start,end',
          ...minutes.slice(1).map((m) => ['web', local(m - 1), local(m)]),
        ),
      },
      { stepSeconds: 60 },
    );
    expect(series['web/log-lines']).toEqual(minutes.map(() => 0.016667));
    expect(series['web/duration-50'].slice(1)).toEqual(minutes.slice(1).map(() => 60));
  });

  test.each([
    ['wide', (rows) => csv('time,web_cpu', ...rows.map((m) => [local(m), m]))],
    ['long', (rows) => long(rows.map(row('cpu')))],
  ])('is refused in a %s table that was sorted by local time', (_, table) => {
    const sorted = minutes.toSorted((a, b) => local(a).localeCompare(local(b)));
    return expect(read({ 'metrics.csv': table(sorted) })).rejects.toThrow(/01:00 on 2024-11-03/);
  });

  test('is not seen where each series of an hour begins again', async () => {
    const hour = range(60, 120);
    const { times } = await read({
      'metrics.csv': long([...hour.map(row('mem')), ...hour.map(row('cpu'))]),
    });
    expect(times).toHaveLength(60);
  });

  test('is not seen on an ordinary night', async () => {
    const rows = [...range(120), ...range(60, 120)].map((m) => [
      spelled(Date.UTC(2024, 5, 3, 0, m)),
      'web,ok',
    ]);
    const { series } = await read(
      { 'logs.csv': csv('time,service,message', ...rows) },
      { stepSeconds: 60 },
    );
    expect(series['web/log-lines']).toHaveLength(120);
    expect(60 * sum(series['web/log-lines'])).toBeCloseTo(180, 1);
  });
});

describe('files that are whole hours apart', () => {
  const table = (header, cells, fromMinute, length = 240) =>
    csv(header, ...range(length).map((m) => [T + 60 * (fromMinute + m), cells]));
  const metrics = (name, ...when) => table(`time,${name}_cpu`, 1, ...when);
  const logs = (...when) => table('time,service,message', 'a,ok', ...when);

  test.each([
    [{ 'logs.csv': logs(120) }, /^logs.csv begins and ends 2 h later than a.csv.*time zones/],
    [{ 'metrics/b.csv': metrics('b', -61) }, /^b.csv begins and ends 1 h earlier than a.csv/],
  ])('get a note', async (files, note) => {
    const { notes } = await read({ 'metrics/a.csv': metrics('a', 0), ...files });
    expect(notes).toEqual([expect.stringMatching(note)]);
  });

  test.each([
    ['follow each other', { 'metrics/b.csv': metrics('a', 240) }],
    ['only begin apart', { 'logs.csv': logs(60, 180) }],
  ])('get none if they %s', async (_, files) =>
    expect((await read({ 'metrics/a.csv': metrics('a', 0), ...files })).notes).toEqual([]),
  );
});

test("Grafana's formatted times, which name no zone, get a note", async () => {
  const notesOn = async (...times) =>
    (
      await read({
        'CPU-data-2023-08-26 18_00_00.csv': csv('Time,web', ...times.map((time) => [time, 1])),
      })
    ).notes;
  expect(await notesOn('2023-08-26 18:45:00', '2023-08-26 18:45:15')).toEqual([
    expect.stringContaining('are read as UTC'),
  ]);
  expect(await notesOn(1693068300000, 1693068315000)).toEqual([]);
});
