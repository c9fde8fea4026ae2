import { join } from 'node:path';
import { resolveConfig } from '@forewarn/contracts';
import { fitFeatureSchema, planSampling } from '@forewarn/features';
import { isRelease, NO_MAPPING, readCase, toTimeline } from '@forewarn/telemetry';
import { folderWith } from '@forewarn/test/folders.ts';
import { expect, test } from 'vitest';
import { readDatasetFiles, ReleaseLists, withNearbyReleases } from '../src/index.ts';

/** 2023-11-14T22:14:00Z. */
const T = 1_700_000_040;
const config = resolveConfig();
const metrics = (cpu) =>
  [
    'time,web_cpu,cart-db_cpu',
    ...Array.from({ length: 30 }, (_, i) => `${T + 60 * i},1,${cpu}`),
  ].join('\n');
const CASES = { 'a/metrics.csv': metrics(1), '007/metrics.csv': metrics(2) };

/** Each as `service@seconds after T`. */
const releasesIn = ({ times, series }) =>
  series
    .filter(isRelease)
    .flatMap(({ service, values }) =>
      [...times].flatMap((time, row) => (values[row] > 0 ? `${service}@${time - T}` : [])),
    );
const read = (files) => readDatasetFiles(folderWith({ ...CASES, ...files }), config);
const alone = async (path) => withNearbyReleases(await readCase(path), path, NO_MAPPING);

test.each([
  ['in a case', { 'a/releases.csv': `time,service\n${T + 61},web\n${T + 180},cart-db` }, []],
  [
    'beside the cases',
    { 'releases.csv': `case,time,service\na,${T + 61},web\na,${T + 180},cart-db\n007,${T},web` },
    ['web@0'],
  ],
  [
    'in both places',
    {
      'a/releases.csv': `time,service\n${T + 61},web`,
      'releases.csv': `case,time,service\na,${T + 180},cart-db`,
    },
    [],
  ],
  [
    'as a spreadsheet saves it',
    {
      'Releases.CSV':
        '\uFEFFService;Version;Time;Case\r\n Web ;1.2;14.11.2023 22:15:01;A\r\n;;;\r\n' +
        'cart_db;2;2023-11-14T23:17:00+01:00;.\\a\r\nweb-7d9f8b6c5d-x2x4z;3;14.11.2023 22:14;7\r\n',
    },
    ['web@0'],
  ],
  [
    'with no case column',
    { 'releases.csv': `time,service\n${T + 61},web\n${T + 180},cart-db` },
    ['cart-db@180', 'web@120'],
  ],
])('releases.csv %s gives training and scoring the same rows', async (_name, files, ofOther) => {
  const dir = folderWith({ ...CASES, ...files });
  const { cases, notes } = await readDatasetFiles(dir, config);
  const expected = [ofOther, ['cart-db@180', 'web@120']];
  expect(cases.map((c) => releasesIn(c.recording))).toEqual(expected);
  expect(notes).toEqual([]);
  for (const file of ['', 'metrics.csv'])
    for (const [i, name] of ['007', 'a'].entries())
      expect(releasesIn((await alone(join(dir, name, file))).recording)).toEqual(expected[i]);
});

test('a release changes nothing else, and is in one row of any grid', async () => {
  const plain = (await read({})).cases[1];
  const { recording, fingerprint } = (
    await read({ 'a/releases.csv': `time,service\n${T + 61},web` })
  ).cases[1];
  const series = recording.series.filter((s) => !isRelease(s));
  expect({ ...recording, series }).toEqual(plain.recording);
  expect(fingerprint).toBe(plain.fingerprint);
  for (const [stepSeconds, expected] of [
    [5, 'web@120'],
    [300, 'web@360'],
  ]) {
    const { startSeconds, length, series: own } = toTimeline(recording, stepSeconds);
    const times = Array.from({ length }, (_, row) => startSeconds + row * stepSeconds);
    expect(releasesIn({ times, series: own })).toEqual([expected]);
  }
  const features = { ...config.features, normalisation: 'baseline' };
  const { channels } = fitFeatureSchema([recording], planSampling(config, 60), [], features);
  expect(channels.map(({ kind }) => kind)).toEqual(['cpu']);
});

test('releases of other times, services and cases are left out, with a note', async () => {
  const { cases, notes } = await read({
    'releases.csv': `case,time,service\na,${T - 60},web\na,${T + 1741},web\n007,${T},mail\nb,${T},web`,
  });
  expect(cases.flatMap((c) => c.recording.series.filter(isRelease))).toEqual([]);
  expect(notes.map(({ text }) => text)).toEqual([
    'the releases of "mail" are skipped: it has no telemetry',
    'none of the times in releases.csv is within the time of the telemetry',
    'releases.csv names the case "b", which is not in the dataset',
  ]);
});

test('no file above the top folder is read', async () => {
  const path = join(folderWith({ ...CASES, 'releases.csv': `time,service\n${T},web` }), 'a');
  const { recording } = await new ReleaseLists(path).addTo(await readCase(path), path, NO_MAPPING);
  expect(releasesIn(recording)).toEqual([]);
});

test('after an hour that comes twice, a release moves with the telemetry', async () => {
  const path = join(
    folderWith({ ...CASES, 'a/releases.csv': `time,service\n${T - 3540},web` }),
    'a',
  );
  const moved = { ...(await readCase(path)), repeatedHourSeconds: T - 8000 };
  const { recording } = await withNearbyReleases(moved, path, NO_MAPPING);
  expect(releasesIn(recording)).toEqual(['web@60']);
});

test.each([
  ['when,service\n1,web', /releases.csv.*time,service/],
  [`time,service\n${T},\n`, /releases.csv, row 2: give a time and a service/],
  ['time,service\nyesterday,web\n', /releases.csv, row 2.*"yesterday" is not a time/],
  [`case id,time,service\na,${T},web`, /a column "case id" but none named "case"/],
])('releases.csv %j is refused', (text, message) =>
  expect(read({ 'releases.csv': text })).rejects.toThrow(message),
);
