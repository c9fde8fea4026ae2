import { range } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { Assembler, batchWriter, limitedKind, NO_MAPPING, rollUpOf } from '../src/index.ts';
import { decodePrometheusSeries } from '../src/wire/prometheus.ts';
import { decodeOtlpResource } from '../src/wire/otlp.ts';
import { csv, jsonLines, nanoseconds, otlp, prometheus, read, T } from './reading.ts';

const ROWS = 40;
const [A1, A2, B1] = ['web-5f55b6cf68-qmx8k', 'web-5f55b6cf68-zw4xn', 'web-7d9c6b5f4d-x7k2p'];
/** A series with a value in each row from `from` up to `to`. */
const during = (labels, from = 0, to = ROWS, value = (_row) => 1) => [
  { __name__: 'queue_depth', ...labels },
  ...range(ROWS).map((row) => (row >= from && row < to ? value(row) : null)),
];
const cgroup = (id, image = 'web:1') => ({
  __name__: 'container_memory_working_set_bytes',
  pod: 'web-0',
  container: 'app',
  id,
  image,
});
const web = { service: 'web', instance: 'a:80' };
const stepAt = (row, before, after) => (at) => (at < row ? before : after);

const inFile = ({ series, times }) =>
  Object.entries<any>(series)
    .filter(([name]) => name.endsWith('/release'))
    .flatMap(([name, values]) =>
      times.flatMap((time, i) => (values[i] > 0 ? `${name.split('/')[0]}@${time / 15}` : [])),
    );

/** The assembler is restored after each step, if asked, from the batches that it says it needs. */
function inStream(decode, isRestored) {
  const naming = { mapping: NO_MAPPING, ignoreServices: [] };
  const batchOf = (afterSeconds, untilSeconds) => {
    const writer = batchWriter('metrics', { afterSeconds, untilSeconds, admits: () => true });
    decode(writer.sink);
    return writer.finish().batch;
  };
  let assembler = new Assembler(naming);
  return range(ROWS).flatMap((row) => {
    const end = T + 15 * row;
    if (isRestored) assembler = new Assembler(naming, assembler.state);
    const past = isRestored ? Assembler.neededSeconds('metrics', 15) : 0;
    assembler.add(batchOf(end - 15 - past, end));
    const { values } = assembler.close(end, 15, []).step;
    return values.filter((v) => v[2] === 'release').map(([service]) => `${service}@${row}`);
  });
}

describe.each([
  ['a new pod hash', [during({ pod: A1 }, 0, 12), during({ pod: B1 }, 10)], ['web@10']],
  [
    'a new pod hash after a pause',
    [during({ pod: A1 }, 0, 5), during({ pod: B1 }, 10)],
    ['web@10'],
  ],
  ['scaling out and in', [during({ pod: A1 }), during({ pod: A2 }, 10, 20)], []],
  ['a pod that replaces its like', [during({ pod: A1 }, 0, 10), during({ pod: A2 }, 25)], []],
  [
    'a rollback',
    [during({ pod: A1 }, 0, 10), during({ pod: B1 }, 10, 30), during({ pod: A2 }, 30)],
    ['web@10', 'web@30'],
  ],
  ['two versions from the start', [during({ pod: A1 }), during({ pod: B1 }, 1)], []],
  [
    "a CronJob's runs",
    [during({ pod: 'web-28492567-8tz4w' }, 0, 10), during({ pod: 'web-28492569-x7k2p' }, 10)],
    [],
  ],
  [
    "a new pod of someone else's exporter",
    [
      during({ service: 'web', pod: 'collector-5f55b6cf68-qmx8k' }, 0, 10),
      during({ service: 'web', pod: 'collector-7d9c6b5f4d-x7k2p' }, 10),
    ],
    [],
  ],
  [
    'a new service.version',
    [during({ ...web, service_version: '1' }, 0, 10), during({ ...web, service_version: '2' }, 10)],
    ['web@10'],
  ],
  [
    "a new version of an API's",
    [during({ ...web, version: 'v1' }), during({ ...web, version: 'v2' }, 10)],
    [],
  ],
  ['a restarted container', [during(cgroup('/a'), 0, 15), during(cgroup('/b'), 10)], ['web@10']],
  [
    "Kubernetes' count of restarts",
    [
      during(
        { __name__: 'kube_pod_container_status_restarts_total', pod: A1, container: 'app' },
        0,
        ROWS,
        stepAt(10, 3, 4),
      ),
    ],
    ['web@10'],
  ],
  [
    'a rate of restarts',
    [during({ ...web, __name__: 'restarts' }, 0, ROWS, (row) => (row >= 10 ? row / 1000 : 0))],
    ['web@10'],
  ],
  [
    'a later start time, but not its jitter',
    [
      during({ ...web, __name__: 'process_start_time_seconds' }, 0, ROWS, (row) =>
        row < 10 ? T - 900 + (row % 2) : T + 145,
      ),
    ],
    ['web@10'],
  ],
  [
    "a process's counter that starts again",
    [during({ ...web, __name__: 'process_cpu_seconds_total' }, 0, 15, (row) => row % 10)],
    ['web@10'],
  ],
  [
    "a Collector's counter that starts again",
    [during({ ...web, __name__: 'traces_spanmetrics_calls_total' }, 0, 15, (row) => row % 10)],
    [],
  ],
  [
    'a metric that states releases',
    [
      during(web),
      during({ ...web, __name__: 'release' }, 0, ROWS, (row) =>
        [10, 30].includes(row) ? 1 : null,
      ),
    ],
    ['web@10', 'web@30'],
  ],
  [
    "a release's number",
    [during(web), during({ ...web, __name__: 'release' }, 0, ROWS, stepAt(10, 41, 42))],
    ['web@0', 'web@10'],
  ],
])('%s', (_name, all, expected) => {
  const reply = prometheus(during({ service: 'db' }), ...all);
  const decode = (sink) => {
    for (const item of JSON.parse(reply).data.result)
      decodePrometheusSeries(item, '', NO_MAPPING, sink);
  };
  test('in a file', async () =>
    expect(inFile(await read({ 'metrics.json': reply }))).toEqual(expected));
  test.each([false, true])('in a stream, restored: %s', (isRestored) =>
    expect(inStream(decode, isRestored)).toEqual(expected),
  );
});

test.each([
  ['a new service.version', (row) => ({ 'service.version': row < 10 ? '1' : '2' }), 0, ['web@10']],
  ['a restart in one pod', () => ({ 'k8s.pod.name': A1 }), 145, ['web@10']],
  ['nothing', () => ({ 'k8s.pod.name': A1, 'service.version': '1' }), 0, []],
])('OTLP shows %s', async (_name, attributes, restartSeconds, expected) => {
  const requests = range(ROWS).map((row) => {
    const startTimeUnixNano = nanoseconds(restartSeconds && row >= 10 ? restartSeconds : -900);
    const dataPoints = [{ startTimeUnixNano, timeUnixNano: nanoseconds(15 * row), asDouble: row }];
    const sum = { aggregationTemporality: 2, isMonotonic: true, dataPoints };
    return otlp('Metrics', 'web', [{ name: 'process.cpu.time', unit: 's', sum }], attributes(row));
  });
  expect(inFile(await read({ 'metrics.jsonl': jsonLines(...requests) }))).toEqual(expected);
  const decode = (sink) => requests.forEach((r) => decodeOtlpResource(r.resourceMetrics[0], sink));
  expect(inStream(decode, false)).toEqual(expected);
});

test.each([
  ['pods in a column', 'time,pod,mem', (row) => [row < 10 ? A1 : B1, 1]],
  ['a column for each pod', `time,${A1}_mem,${B1}_mem`, (row) => (row < 10 ? [1, ''] : ['', 1])],
  ['an export', 'time,web_mem,web_release', (row) => [1, row === 10 ? 1 : '']],
  ['zeros between releases', 'time,web_mem,web_release', (row) => [1, Number(row === 10)]],
])('a table with %s shows a release, and nothing else of it', async (_name, header, cells) => {
  const rows = range(ROWS).map((row) => [T + 15 * row, ...cells(row)]);
  const { series, ...rest } = await read({ 'metrics.csv': csv(header, ...rows) });
  expect(series).toEqual({
    'web/mem': Array(ROWS).fill(1),
    'web/release': range(ROWS).map((row) => (row === 10 ? 1 : NaN)),
  });
  expect(rest.recording.stepSeconds).toBe(15);
});

describe('limits', () => {
  const lastOf = async (...all) => {
    const gauges = all.map(([__name__, labels, value]) => [{ __name__, ...labels }, value, value]);
    const { series } = await read({ 'metrics.json': prometheus(...gauges) });
    return Object.fromEntries(Object.entries<any>(series).map(([name, v]) => [name, v.at(-1)]));
  };
  const container = (pod, name) => ({ pod, container: name, id: `/${pod}/${name}` });
  const limit = (pod, name, resource, value) => [
    'kube_pod_container_resource_limits',
    { pod, container: name, resource },
    value,
  ];

  test('are named for their kind, and rolled up as it is', () => {
    expect(['mem-limit', 'memory-limit', 'queue-limit', 'mem', 'limit'].map(limitedKind)).toEqual([
      'mem',
      'mem',
      'queue',
      undefined,
      undefined,
    ]);
    for (const kind of ['cpu', 'mem', 'p99', 'pool-max', 'queue'])
      expect(rollUpOf(`${kind}-limit`, false)).toBe(rollUpOf(kind, false));
  });

  test("Kubernetes' are of one replica for memory, and of all for CPU", async () => {
    const all = [A1, A2].flatMap((pod) =>
      ['app', 'cache'].flatMap((name) => [
        limit(pod, name, 'memory', 100),
        limit(pod, name, 'cpu', 0.5),
      ]),
    );
    expect(await lastOf(...all)).toEqual({ 'web/cpu-limit': 2, 'web/mem-limit': 200 });
  });

  test('a pod has none if one of its containers has none', async () => {
    const spec = (pod, name, value) => [
      'container_spec_memory_limit_bytes',
      container(pod, name),
      value,
    ];
    expect(
      await lastOf(spec(A1, 'app', 100), spec('db-0', 'app', 100), spec('db-0', 'backup', 0)),
    ).toEqual({ 'web/mem-limit': 100 });
  });

  test("a table's are in the unit of their kind", async () => {
    const header = 'time,web_mem_mib,web_mem_limit_mib,web_cpu,web_cpu_limit';
    const { series } = await read({
      'metrics.csv': csv(header, [T, 1, 2, 1, 4], [T + 15, 1, 2, 1, 4]),
    });
    expect(series['web/mem-limit'][0] / series['web/mem'][0]).toBeCloseTo(2, 3);
    expect(series['web/cpu-limit']).toEqual([4, 4]);
  });

  test('the fullest file system counts, and an image does not', async () => {
    const mount = (mountpoint, fstype, size, free) => [
      ['node_filesystem_size_bytes', { job: 'db', mountpoint, fstype }, size],
      ['node_filesystem_avail_bytes', { job: 'db', mountpoint, fstype }, free],
    ];
    const all = [
      mount('/', 'ext4', 1000, 900),
      mount('/wal', 'xfs', 10, 2),
      mount('/snap', 'squashfs', 5, 0),
    ];
    expect(await lastOf(...all.flat())).toMatchObject({ 'db/disk': 0.8, 'db/disk-limit': 1 });
  });
});
