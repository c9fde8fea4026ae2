import { expect, test } from 'vitest';
import { countRareLines, fitUsualTemplates, mappingSchema } from '../src/index.ts';
import { csv, jsonLines, nanoseconds, otlp, read, T } from './reading.ts';

const _ = NaN;
const logs = (...lines) =>
  csv('time,service,message', ...lines.map(([t, ...rest]) => [T + t, ...rest]));
const metrics = (step, until, from = 0) =>
  csv(
    'time,web_cpu',
    ...Array.from({ length: until / step + 1 }, (_row, i) => [T + from + i * step, 1]),
  );

const lines = [
  [1, 'INFO', 'served'],
  [2, 'WARN', 'slow'],
  [10, 'ERROR', 'threw\n  at main'],
];
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

test.each(
  Object.entries({
    "in RCAEval's columns": [
      'logs.csv',
      csv(
        'time,timestamp,container_name,message,level',
        ...lines.map(([t, level, text]) => ['16:45', nanoseconds(t), 'web', quoted(text), level]),
      ),
    ],
    'with the level in the message': [
      'logs.csv',
      logs(
        ...lines.map(([t, level, text]) => [
          t,
          'web',
          quoted(`12:00 \u001b[31m${level}\u001b[0m ${text}`),
        ]),
      ),
    ],
    "in Nezha's columns": [
      'log/16_45_log.csv',
      csv(
        'TimeUnixNano,PodName,Container,Log',
        ...lines.map(([t, level, text]) => [
          nanoseconds(t),
          'web-5f55b6cf68-qmx8k',
          'server',
          quoted(JSON.stringify({ log: `${level} ${text}` })),
        ]),
      ),
    ],
    'with old Mac line ends': [
      'logs.csv',
      [
        'time,service,level,message',
        ...lines.map(([t, level, text]) => [T + t, 'web', level, quoted(text)]),
      ].join('\r'),
    ],
    'as JSON Lines': [
      'logs.jsonl',
      jsonLines(
        ...lines.map(([t, , msg], i) => ({
          '@timestamp': (T + t) * 1000,
          service: { name: 'web' },
          level: 30 + 10 * i,
          msg,
        })),
      ),
    ],
    'as OTLP': [
      'logs.json',
      JSON.stringify(
        otlp(
          'Logs',
          'web',
          lines.map(([t, , text], i) => ({
            observedTimeUnixNano: nanoseconds(t),
            severityNumber: 9 + 4 * i,
            body: { stringValue: text },
          })),
        ),
      ),
    ],
    'in columns that dataset.yaml names': [
      'logs.csv',
      csv(
        'at,who,how,said',
        ...lines.map(([t, level, text]) => [T + t, 'web', level, quoted(text)]),
      ),
    ],
  }),
)('logs %s are counted by level', async (_name, [file, content]) => {
  const mapping = mappingSchema.parse({
    columns: { logs: { time: 'at', service: 'who', level: 'how', message: 'said' } },
  });
  expect((await read({ [file]: content }, { mapping })).series).toEqual({
    'web/log-lines': [0.4, 0.2],
    'web/log-warnings': [0.2, 0],
    'web/log-errors': [0, 0.2],
  });
});

test('no lines is zero within the time a file covers, and missing outside it', async () => {
  const { series, coverage } = await read({
    'metrics.csv': metrics(60, 480),
    'logs/a.csv': logs([50, 'web', 'x'], [170, 'web', 'x']),
    'logs/b.csv': logs([350, 'web', 'x']),
  });
  expect(series['web/log-lines']).toEqual([_, 0.016667, 0, 0.016667, _, _, 0.016667, _, _]);
  expect(coverage[0]).toMatchObject({
    modality: 'logs',
    records: 3,
    gaps: 2,
    longestGapSeconds: 120,
  });
});

test('a name that differs only by a suffix is the service in the metrics, and that is said', async () => {
  const { series, notes } = await read({
    'metrics.csv': metrics(5, 10),
    'logs.csv': logs([1, 'WebService', 'x'], [6, 'cron', 'x']),
  });
  expect(series).toMatchObject({ 'web/log-lines': [_, 0.2, 0], 'cron/log-lines': [_, _, 0.2] });
  expect(notes).toEqual(['"webservice" is taken to be "web"']);
});

test('a line is rare unless its template was usual, whatever its numbers and ids', async () => {
  const usual = (i) => `"GET /cart/${i} for ""user ${'xyz'[i % 3]}"" took ${i}ms, id ${i}f3a"`;
  const healthy = await read({
    'logs.csv': logs(...[1, 6, 11, 16, 21, 26, 30].map((t) => [t, 'web', usual(t)]), [
      2,
      'web',
      'seen once',
    ]),
  });
  const templates = fitUsualTemplates([healthy.recording]);
  expect(templates).toEqual([expect.any(Number)]);
  const { recording } = await read({
    'logs.csv': logs([1, 'api', usual(77)], [6, 'api', 'seen once'], [15, 'api', 'never seen']),
  });
  const rare = countRareLines(recording, new Set(templates)).series.find(
    (s) => s.kind === 'log-rare',
  );
  expect([...rare.values].map((perSecond) => Math.round(5 * perSecond))).toEqual([0, 1, 1]);
});

test.each([
  [
    logs([7201, 'web', 'x'], [7209, 'web', 'x']),
    /logs.csv runs from 2023-08-26T18:45:01Z to \S+, but .*metrics.csv runs from 2023-08-26T16:45:00Z .* time zones/,
  ],
  [
    logs([1, 'web', 'x'], ...[0, 1, 2, 3].map((t) => [9e7 + t, 'web', 'x'])),
    /logs.csv, row 3: 2026.* is far from/,
  ],
  [
    logs([-9e7, 'web', 'x'], [1, 'web', 'x'], [9e7, 'web', 'x']),
    /logs.csv, row \d: .* is far from/,
  ],
  [
    logs([1, 'web', '"unclosed'], [2, 'web', '"next" line'], [3, 'web', '"last"']),
    /row 2: a quote is never closed/,
  ],
  ['when,text\n1,x', /no time or service column.*columns.logs in dataset.yaml/],
  ['time,message\n1,x', /has no service column/],
])('logs %j are refused', (content, message) =>
  expect(read({ 'metrics.csv': metrics(5, 10), 'logs.csv': content })).rejects.toThrow(message),
);

test('a modality that is not selected is not read', async () => {
  const files = { 'metrics.csv': metrics(5, 10), 'logs.csv': 'broken' };
  expect(Object.keys((await read(files, { modalities: ['metrics'] })).series)).toEqual(['web/cpu']);
});
