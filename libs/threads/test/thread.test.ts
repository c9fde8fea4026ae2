import { join } from 'node:path';
import * as contracts from '@forewarn/contracts';
import { folderWith } from '@forewarn/test/folders.ts';
import { range } from 'd3-array';
import { build } from 'esbuild';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { poolSize, Thread, ThreadPool } from '../src/index.ts';
import sample from './sample-thread.ts';

let file;
beforeAll(async () => {
  file = join(folderWith({}), 'sample');
  const entryPoints = [join(import.meta.dirname, 'sample-thread.ts')];
  await build({
    entryPoints,
    outfile: `${file}.js`,
    bundle: true,
    format: 'cjs',
    platform: 'node',
  });
});

function start(options = { idleMs: Infinity }) {
  const thread = new Thread(file, options);
  onTestFinished(() => thread.stop());
  return thread;
}

test('every event arrives, in order, before the result', async () => {
  const events = [];
  const result = await start().call('count', 5000, { onEvent: (event) => events.push(event) });
  expect([result, events]).toEqual([5000, range(5000)]);
});

test('each error class of the contracts arrives with its fields and cause, and costs no thread', async () => {
  const thread = start();
  const id = await thread.call('id');
  const classes = Object.entries(contracts).filter(([, value]) => value.prototype instanceof Error);
  expect(classes.length).toBeGreaterThan(3);
  for (const [name, Class] of classes) {
    const error = await thread.call('refuse', name).catch((error) => error);
    expect(error.constructor).toBe(Class);
    expect(error).toMatchObject({ message: 'no', facts: { needed: 3 } });
    expect(error.stack).toContain('refuse');
    expect(error.cause).toBeInstanceOf(RangeError);
    expect(error.cause).toMatchObject({ message: 'too far', code: 'E_FAR' });
  }
  expect(await thread.call('id')).toBe(id);
});

test.each([
  ['fail', { name: 'TypeError', message: 'a bug' }],
  ['exit', { message: expect.stringContaining('code: 3') }],
  ['fillHeap', { code: 'ERR_WORKER_OUT_OF_MEMORY' }],
])('after "%s", the call behind it gets a new thread', async (name, error) => {
  const thread = start({ idleMs: Infinity, heapMebibytes: 48 });
  const [before, failed, after] = ['id', name, 'id'].map((each) => thread.call(each));
  await expect(failed).rejects.toMatchObject(error);
  expect(await after).toBeGreaterThan(await before);
});

test('aborting stops a call that never yields, before it rejects', async () => {
  const thread = start();
  const counter = new Int32Array(new SharedArrayBuffer(4));
  const control = new AbortController();
  const onEvent = () => control.abort(new Error('cancelled'));
  const { signal } = control;
  await expect(thread.call('spin', counter, { signal, onEvent })).rejects.toThrow('cancelled');
  const counted = counter[0];
  await expect(thread.call('id', undefined, { signal })).rejects.toThrow('cancelled');
  await thread.call('id');
  expect(counter[0]).toBe(counted);
});

test('by default each call has a thread of its own', async () => {
  const thread = start({});
  expect(await thread.call('id')).toBeLessThan(await thread.call('id'));
});

test('a crash between calls is reported, and the next call works', async () => {
  const onIdleCrash = vi.fn();
  const thread = start({ idleMs: Infinity, onIdleCrash });
  await thread.call('crashLater');
  await expect.poll(() => onIdleCrash.mock.calls[0]?.[0].name).toBe('SyntaxError');
  expect(await thread.call('count', 1)).toBe(1);
});

test('a file that does not load fails the call', async () => {
  await expect(new Thread(`${file}-missing`).call('id')).rejects.toThrow('Cannot find module');
});

test('a listener that throws stops the call', async () => {
  const onEvent = () => {
    throw new Error('enough');
  };
  const counter = new Int32Array(new SharedArrayBuffer(4));
  await expect(start().call('spin', counter, { onEvent })).rejects.toThrow('enough');
});

test.each([1, 2])('a pool of %i runs every call, on that many threads', async (size) => {
  const pool = new ThreadPool(file, sample, size);
  onTestFinished(() => pool.stop());
  const ids = new Set(await Promise.all(range(6).map(() => pool.call('id'))));
  expect([ids.size, ids.has(sample.functions.id())]).toEqual([size, size === 1]);
  const events = [];
  await pool.call('count', 3, { onEvent: (event) => events.push(event) });
  expect(events).toEqual([0, 1, 2]);
});

test('stopping a pool fails the calls that run and those that wait', async () => {
  const pool = new ThreadPool(file, sample, 2);
  const counter = new Int32Array(new SharedArrayBuffer(4));
  const calls = Promise.allSettled(range(4).map(() => pool.call('spin', counter)));
  await vi.waitUntil(() => Atomics.load(counter, 0), 30_000);
  await pool.stop();
  expect((await calls).map(({ status }) => status)).toEqual(Array(4).fill('rejected'));
});

test.each([
  ['the cores', 2, 100, 100, 2],
  ['the tasks', 6, 3, 100, 3],
  ['what the work repays', 6, 100, 4.9, 4],
  ['a cap, on a large machine', 64, 100, 100, 8],
  ['nothing below one', 6, 0, 0, 1],
])("a pool's size is set by %s", (_, cores, tasks, worth, size) => {
  expect(poolSize(cores, tasks, worth)).toBe(size);
});
