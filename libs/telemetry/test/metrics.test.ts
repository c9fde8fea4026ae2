import { join } from 'node:path';
import { folderWith } from '@forewarn/test/folders.ts';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { readCase } from '../src/index.ts';

const T = 1693068300; // 2023-08-26T16:45:00Z

async function read(content, name = 'metrics.csv', ignored = []) {
  const { recording, notes } = await readCase(join(folderWith({ [name]: content }), name), {
    ignoreServices: ignored,
  });
  const series = Object.fromEntries(
    recording.series.map((s) => [`${s.service}/${s.kind}`, [...s.values]]),
  );
  return { times: [...recording.times], series, notes };
}

describe('a file as people save it', () => {
  const clean = { times: [T, T + 1], series: { 'a/cpu': [1.5, 1234.5], 'b/mem': [NaN, 2] } };
  test.each(
    Object.entries({
      clean: `time,a_cpu,b_mem\n${T},1.5,\n${T + 1},1234.5,2\n`,
      'byte order mark and quotes': `\uFEFF"time","a_cpu","b_mem"\r\n"${T}","1.5",""\r\n"${T + 1}","1,234.5","2"\r\n`,
      'semicolons and decimal commas': `time;a_cpu;b_mem\n${T};1,5;\n${T + 1};1.234,5;2`,
      tabs: `time\ta_cpu\tb_mem\n${T}\t1.5\tNaN\n${T + 1}\t1234.5\t2`,
      'old Mac line ends': `time,a_cpu,b_mem\r${T},1.5,null\r${T + 1},1234.5,2`,
      'title and empty rows': `Export, over time\n\n Time , A_CPU ,B_Memory\n,,\n${T},1.5\n\n${T + 1},1234.5,2\n`,
      'newest first, time last': `b_mem,a_cpu,timestamp\n2,1234.5,${T + 1}\n,1.5,${T}`,
      'a repeated header and row': `time,a_cpu,b_mem\n${T},1.5,\ntime,a_cpu,b_mem\n${T},1.5,\n${T + 1},1234.5,2`,
      'a column of remarks': `time,a_cpu,b_mem,b_note\n${T},1.5,,checked\n${T + 1},1234.5,2,fine`,
      'date and time apart': `date,time,a_cpu,b_mem\n2023-08-26,16:45:00,1.5,\n2023-08-26,16:45:01,1234.5,2`,
    }),
  )('%s', async (_, content) => expect(await read(content)).toMatchObject(clean));

  test('Parquet', async () => {
    const columnData = [
      { name: 'time', data: [BigInt(T), BigInt(T + 1)] },
      { name: 'a_cpu', data: [1.5, 1234.5] },
      { name: 'b_mem', data: [null, 2] },
    ];
    const bytes = new Uint8Array(parquetWriteBuffer({ columnData }));
    expect(await read(bytes, 'metrics.parquet')).toMatchObject(clean);
  });
});

describe("RCAEval's oddities", () => {
  test('a second time column, older metric names, float times and rows with no time', async () => {
    const { times, series, notes } = await read(
      `time,a_load,a_latency,time,a_error\n${T}.0,5,0.25,${T + 99},NaN\n${T + 1}.0,6,,${T + 98},1\n,7,1,,\n`,
    );
    expect(times).toEqual([T, T + 1]);
    expect(series).toEqual({
      'a/workload': [5, 6],
      'a/latency-90': [0.25, NaN],
      'a/error': [NaN, 1],
    });
    expect(notes).toEqual(['rows with no time skipped']);
  });

  test('prefixes that are not services are left out, and reported', async () => {
    const content = `time,a_cpu,PassthroughCluster_load\n1,1,1\n2,1,1`;
    const { series, notes } = await read(content, 'metrics.csv', ['passthroughcluster']);
    expect(Object.keys(series)).toEqual(['a/cpu']);
    expect(notes[0]).toContain('passthroughcluster');
  });

  test('the simple file is preferred to the raw one', async () => {
    const dir = folderWith({
      'data.csv': 'time,raw_cpu\n1,1\n2,1',
      'simple_data.csv': 'time,a_cpu\n1,1\n2,1',
    });
    const { recording, notes } = await readCase(dir);
    expect(recording.series.map((s) => s.service)).toEqual(['a']);
    expect(notes).toEqual(['data.csv skipped: simple_data.csv is read instead']);
  });
});

test.each([
  ['user_cpu,user_mem,user_db_cpu,user_db_mem', 'user/cpu user/mem user_db/cpu user_db/mem'],
  ['a_cpu_usage,a_mem_usage,b_cpu_usage,b_mem_usage', 'a/cpu a/mem b/cpu b/mem'],
  [
    'a_cpu,a_mem,a_disk_errors,b_cpu,b_mem,b_disk_errors',
    'a/cpu a/disk-errors a/mem b/cpu b/disk-errors b/mem',
  ],
  ['a_gc_pause,a_heap,b_gc_pause,b_heap', 'a/gc-pause a/heap b/gc-pause b/heap'],
  ['a_load,a_workload', 'a/load a/workload'],
])('columns %s are %s', async (header, expected) => {
  const ones = header.replace(/[^,]+/g, '1');
  const { series } = await read(`time,${header}\n1,${ones}\n2,${ones}`);
  expect(Object.keys(series).join(' ')).toBe(expected);
});

test.each([
  ['a_cpu,b_cpu\n1,2\n3,4', /no time column/],
  ['', /no content/],
  ['time,a_cpu\n1,1', /fewer than two rows/],
  ['time,a_cpu\n1,\n2,', /no telemetry with values/],
  ['time,a_cpu\n1,1\n2,high', /row 3, column "a_cpu": cannot read "high"/],
  ['time;a_cpu\n1;1,234\n2;1,500', /cannot read "1,234"/],
  ['time,a_cpu\n1,1\n2,1,5', /row 3: 3 values under 2/],
  ['time,a_cpu\n1,1\n2,"1\n3,1', /row 3: a quote is never closed/],
  ['time,a_cpu,A_cpu\n1,1,2\n2,1,2', /two columns named "a_cpu"/],
  ['time,x_y_z\n1,1\n2,1', /could belong to service "x" or "x_y"/],
  [`time,a_cpu\n${T},1\n0,1\n${T + 1},1\n${T + 2},1`, /row 3: 1970-01-01T00:00:00Z is far from/],
  [`time,a_cpu\n60,1\n60,2\n60,3\n120,4\n120,5`, /same time but different values/],
])('%j is refused', (content, message) => expect(read(content)).rejects.toThrow(message));
