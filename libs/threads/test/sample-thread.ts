import { threadId } from 'node:worker_threads';
import * as contracts from '@forewarn/contracts';
import { expose } from '../src/expose.ts';

export default expose({
  id: () => threadId,
  count(to, emit) {
    for (let i = 0; i < to; i++) emit(i);
    return to;
  },
  spin(counter, emit) {
    emit('spinning');
    for (;;) Atomics.add(counter, 0, 1);
  },
  refuse(className) {
    const cause = Object.assign(new RangeError('too far'), { code: 'E_FAR', retry() {} });
    throw Object.assign(new (Reflect.get(contracts, className))('no'), {
      facts: { needed: 3 },
      cause,
    });
  },
  fail() {
    throw new TypeError('a bug');
  },
  exit: () => process.exit(3),
  crashLater: () => void setImmediate(() => JSON.parse('{')),
  fillHeap() {
    for (const kept = []; ;) kept.push(Array.from({ length: 100_000 }, () => ({})));
  },
});
