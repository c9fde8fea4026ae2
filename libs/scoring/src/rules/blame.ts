// Blame flows down the calls, to the deepest service that explains its callers.
import type { Pooled } from '@forewarn/contracts';
import type { Findings, Frame } from '@forewarn/features';
import type { Adjacency } from '@forewarn/graph';
import { greatest, max, maxIndex, sum } from 'd3-array';
import { errorSize, errorStrength, reachesIn, releasedShare, type Strengths } from './strengths.ts';

const SILENCE_LEAD = { seconds: 60, steps: 3 };

/** When a service's strongest series began to move, or it fell silent. */
export function onsetOf(
  findings: Findings,
  service: string,
  time: 'sinceSeconds' | 'beganSeconds',
): number | undefined {
  const { moved = [], silentSinceSeconds } = findings.get(service) ?? {};
  return greatest(moved, ({ strength }) => strength)?.[time] ?? silentSinceSeconds;
}

/** `direction` is 1 for a service's callees, and -1 for its callers. */
function neighboursOf(
  { offsets, sources, directions }: Adjacency,
  v: number,
  direction: number,
): number[] {
  const found: number[] = [];
  for (let edge = offsets[v]!; edge < offsets[v + 1]!; edge++)
    if (directions[edge] === direction) found.push(sources[edge]!);
  return found;
}

/** Callers before their callees, as far as cycles allow. */
function topDown(graph: Adjacency, count: number): number[] {
  const order: number[] = [];
  const seen = new Uint8Array(count);
  function visit(v: number): void {
    if (seen[v]) return;
    seen[v] = 1;
    neighboursOf(graph, v, -1).forEach(visit);
    order.push(v);
  }
  for (let v = 0; v < count; v++) visit(v);
  return order;
}

const orders = new WeakMap<Adjacency, number[]>();

/** For each of the frame's services, the strength that it is to blame for. */
export function blameIn(
  frame: Frame,
  { symptoms, own, totals }: Strengths,
  graph: Adjacency,
  stepSeconds: number,
  rule: Pooled['rules'],
): Float64Array {
  const { services, findings = new Map(), timeSeconds } = frame;
  const onsetSeconds =
    onsetOf(findings, services[maxIndex(totals)]!, 'sinceSeconds') ?? timeSeconds;
  const leadSeconds = Math.max(SILENCE_LEAD.seconds, SILENCE_LEAD.steps * stepSeconds);
  const silent = services.map((service, v) => {
    const sinceSeconds = findings.get(service)?.silentSinceSeconds;
    if (sinceSeconds === undefined) return 0;
    const afterSeconds = sinceSeconds - onsetSeconds;
    // Callers fail at once when a service dies, though it may die well after it began to hurt them.
    // One that looked well, and that nobody is known to call, has only the timing against it.
    const isLinked = totals[v]! > rule.warning / 4 || neighboursOf(graph, v, -1).length > 0;
    return Number(
      afterSeconds >= -leadSeconds && afterSeconds <= (isLinked ? rule.clueSeconds : leadSeconds),
    );
  });
  const released = services.map((_, v) => releasedShare(frame, v));
  const favour = (v: number): number => 1 + (rule.releaseFactor - 1) * released[v]!;
  /** How well a service accounts for a caller's symptoms. A bad release may answer wrongly, and look well itself. */
  const account = (v: number, caller: number): number =>
    favour(v) * totals[v]! +
    silent[v]! * symptoms[caller]! +
    rule.releaseShare * released[v]! * errorStrength(frame, caller);

  if (!orders.has(graph)) orders.set(graph, topDown(graph, services.length));
  const reaches = reachesIn(frame);
  const blame = symptoms.map((symptom, v) => symptom * reaches[v]! ** rule.reachPower);
  for (const v of orders.get(graph)!) {
    const symptom = symptoms[v]!;
    if (symptom === 0) continue;
    const callees = neighboursOf(graph, v, 1);
    const weights = callees.map((callee) => account(callee, v) ** 2);
    const best = max(weights) ?? 0;
    if (best === 0) continue;
    const unexplained = (rule.explainingShare * symptom * favour(v)) ** 2 + own[v]! ** 2;
    const passed = (blame[v]! * best) / (best + unexplained);
    const total = sum(weights);
    blame[v]! -= passed;
    callees.forEach(
      (callee, i) => (blame[callee]! += (rule.passedShare * passed * weights[i]!) / total),
    );
  }

  return blame.map((passed, v) => {
    const blamed = favour(v) * (own[v]! + passed);
    if (!silent[v]) return blamed;
    // Callers that have only just begun to fail count too. One that is in no known call may be anyone's callee.
    const callers = neighboursOf(graph, v, -1);
    const failing = max(callers.length ? callers : services.keys(), (u) =>
      Math.max(symptoms[u]!, errorSize(frame, u) / 2),
    )!;
    return Math.max(blamed, callers.length ? failing : failing / rule.passedShare);
  });
}
