// Joins spans to their parents, in fixed memory. Spans wait in columns, laid out as
//   [ settled, kept as context | to settle now | the newest, kept for next time ]
// so that each is settled with at least REACH_SPANS of its neighbours on either side.
import { hashOf } from '../hash.ts';
import type { Span } from '../records.ts';

const REACH_SPANS = 100_000;
const CAPACITY = 6 * REACH_SPANS;
const [FAILED, SERVED] = [1, 2];
const NONE = -1;

/** All of a span that joining and summing need. Ids are hashes, and zero where there is none. */
export interface SpanOutline {
  service: string;
  id: number;
  parentId: number;
  endMicroseconds: number;
  durationMicroseconds: number;
  /** Two bits. */
  flags: number;
}

export interface SettledSpan {
  service: string;
  /** The service of its parent, where that is known. */
  caller: string | undefined;
  endMicroseconds: number;
  durationMicroseconds: number;
  /** Its duration, less the time it waited for children. One that outlives it was not waited for. */
  selfMicroseconds: number;
  failed: boolean;
  /** Whether it is a request served, as far as its source says. */
  served: boolean;
  /** Whether it has a parent that was not found, while some of the spans were out of reach. */
  mayBeUnjoined: boolean;
  /** Whether the same span came earlier. */
  repeated: boolean;
}

export interface SpanWindow {
  add(span: SpanOutline): void;
  /** Settles the spans that still wait. */
  flush(): void;
}

export function outlineOf(span: Span): SpanOutline {
  const trace = hashOf(span.traceId, 0);
  return {
    service: span.service,
    id: hashOf(span.spanId, trace),
    parentId: hashOf(span.parentId, trace),
    endMicroseconds: Math.round(span.endSeconds * 1e6),
    durationMicroseconds: Math.round(span.durationSeconds * 1e6),
    flags: (span.failed ? FAILED : 0) | (span.inner && span.parentId ? 0 : SERVED),
  };
}

function grown(column: Float64Array): Float64Array<ArrayBuffer> {
  const larger = new Float64Array(Math.min(CAPACITY, 4 * column.length + 4096));
  larger.set(column);
  return larger;
}

/** Spans are settled in the order in which they were added. */
export function spanWindow(onSettled: (span: SettledSpan) => void): SpanWindow {
  let [ids, parentIds] = [new Float64Array(), new Float64Array()];
  // Whole microseconds, so that sums do not depend on their order.
  let [starts, ends] = [new Float64Array(), new Float64Array()];
  const flags = new Uint8Array(CAPACITY);
  const services: string[] = [];
  let [count, settled, hasFilled] = [0, 0, false];

  /** For each span: its parent, its first child and next sibling, and whether it is a repeat. */
  function link(): Record<'parents' | 'children' | 'siblings', Int32Array> & {
    repeats: Uint8Array;
  } {
    const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * count + 2))).fill(NONE);
    const mask = slots.length - 1;
    function slotOf(id: number): number {
      let slot = id & mask;
      while (slots[slot] !== NONE && ids[slots[slot]!] !== id) slot = (slot + 1) & mask;
      return slot;
    }
    const repeats = new Uint8Array(count);
    for (let i = 0; i < count; i++) {
      if (ids[i] === 0) continue;
      const slot = slotOf(ids[i]!);
      const twin = slots[slot]!;
      if (twin === NONE) slots[slot] = i;
      else if (
        starts[twin] === starts[i] &&
        ends[twin] === ends[i] &&
        services[twin] === services[i]
      )
        repeats[i] = 1;
    }
    const none = (): Int32Array => new Int32Array(count).fill(NONE);
    const [parents, children, siblings] = [none(), none(), none()];
    for (let i = 0; i < count; i++) {
      const parent = parentIds[i] === 0 ? NONE : slots[slotOf(parentIds[i]!)]!;
      if (parent === NONE || parent === i) continue;
      parents[i] = parent;
      if (ends[i]! > ends[parent]!) continue;
      siblings[i] = children[parent]!;
      children[parent] = i;
    }
    return { parents, children, siblings, repeats };
  }

  const byStart = (a: number, b: number): number => starts[a]! - starts[b]!;

  /** The time within `parent` that at least one of the `awaited` spans was running. */
  function waitedFor(parent: number, awaited: number[]): number {
    let waited = 0;
    let until = starts[parent]!;
    for (const child of awaited.length > 1 ? awaited.sort(byStart) : awaited) {
      if (ends[child]! <= until) continue;
      waited += ends[child]! - Math.max(starts[child]!, until);
      until = ends[child]!;
    }
    return waited;
  }

  function settleUpTo(last: number): void {
    const { parents, children, siblings, repeats } = link();
    for (let i = settled; i < last; i++) {
      const awaited: number[] = [];
      for (let child = children[i]!; child !== NONE; child = siblings[child]!) awaited.push(child);
      const durationMicroseconds = ends[i]! - starts[i]!;
      onSettled({
        service: services[i]!,
        caller: parents[i] === NONE ? undefined : services[parents[i]!],
        endMicroseconds: ends[i]!,
        durationMicroseconds,
        selfMicroseconds: durationMicroseconds - waitedFor(i, awaited),
        failed: (flags[i]! & FAILED) !== 0,
        served: (flags[i]! & SERVED) !== 0,
        mayBeUnjoined: hasFilled && parentIds[i] !== 0 && parents[i] === NONE,
        repeated: repeats[i] === 1,
      });
    }
    settled = last;
  }

  return {
    add(span) {
      if (count === CAPACITY) {
        hasFilled = true;
        settleUpTo(count - REACH_SPANS);
        for (const column of [ids, parentIds, starts, ends, flags, services])
          column.copyWithin(0, count - 2 * REACH_SPANS);
        [count, settled] = [2 * REACH_SPANS, REACH_SPANS];
      }
      if (count === ids.length)
        [ids, parentIds, starts, ends] = [grown(ids), grown(parentIds), grown(starts), grown(ends)];
      ids[count] = span.id;
      parentIds[count] = span.parentId;
      ends[count] = span.endMicroseconds;
      starts[count] = span.endMicroseconds - span.durationMicroseconds;
      flags[count] = span.flags;
      services[count++] = span.service;
    },
    flush: () => settleUpTo(count),
  };
}
