import { setFlagsFromString } from 'node:v8';

/**
 * For work that passes gigabytes through the heap. V8 would let the garbage grow to several times
 * what is in use before collecting it.
 */
export function withSmallHeap<T>(work: () => Promise<T>): Promise<T> {
  setFlagsFromString('--heap-growing-percent=20');
  return work().finally(() => setFlagsFromString('--heap-growing-percent=0'));
}
