// What happens to that system and to its monitor, as a list of scenes.
import type { Sample } from '@forewarn/replay';
import { max, range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { BACKENDS, samplesAt, STEP_SECONDS, type Condition, type Fault } from './system.ts';

export type Interruption = 'kill' | 'promotion' | 'rollback';

export type Event =
  | ({ kind: 'fault'; service: string } & Fault)
  | { kind: 'recovery' | 'silence' | 'return'; service: string }
  | { kind: 'gap'; gapSeconds: number }
  | { kind: 'wait' };

/** An event, and then this long of telemetry. */
export type Scene = Event & {
  seconds: number;
  interruption?: { kind: Interruption; afterSeconds: number };
  /** A service that holds its telemetry back at first, up to the interruption if there is one. */
  late?: { service: string; seconds: number };
};

/** A monitor that begins with the first of `MODEL_CONFIGS`. A promotion is to the second. */
export interface Driver {
  /** Resolves once they are scored, up to `untilSeconds`. */
  send(samples: Sample[], untilSeconds: number): Promise<void>;
  /** Resolves once the monitor has had its chance to score them. More is to come for their steps. */
  sendPart(samples: Sample[], untilSeconds: number): Promise<void>;
  interrupt(kind: Interruption): Promise<void>;
}

function apply({ faults, silent }: Condition, event: Event): void {
  if (event.kind === 'fault') faults.set(event.service, event);
  if (event.kind === 'recovery') faults.delete(event.service);
  if (event.kind === 'silence') silent.add(event.service);
  if (event.kind === 'return') silent.delete(event.service);
}

/** Yields after each scene. */
export async function* play(
  scenes: Scene[],
  driver: Driver,
): AsyncGenerator<{ scene: Scene; condition: Condition }> {
  const condition: Condition = { faults: new Map(), silent: new Set() };
  let timeSeconds = 1.7e9;
  let heldBack: Sample[] = [];
  async function run(seconds: number, lateService?: string): Promise<void> {
    const times = range(seconds / STEP_SECONDS).map(() => (timeSeconds += STEP_SECONDS));
    if (times.length === 0) return;
    const samples = [...heldBack, ...times.flatMap((time) => samplesAt(time, condition))];
    heldBack = samples.filter(({ service }) => service === lateService);
    const onTime = samples.filter(({ service }) => service !== lateService);
    await (lateService ? driver.sendPart(onTime, timeSeconds) : driver.send(onTime, timeSeconds));
  }
  for (const scene of scenes) {
    apply(condition, scene);
    if (scene.kind === 'gap') timeSeconds += scene.gapSeconds;
    const { kind, afterSeconds = scene.late?.seconds ?? scene.seconds } = scene.interruption ?? {};
    await run(afterSeconds, scene.late?.service);
    if (kind) await driver.interrupt(kind);
    await run(scene.seconds - afterSeconds);
    yield { scene, condition };
  }
}

/** Long enough for the alerts to follow an event... */
const FOLLOW_SECONDS = 180;
/** ...and for a baseline to form, which a long silence with no alarm on makes necessary. */
const WARM_UP_SECONDS = 480;
/** A fault or a silence that lasts much longer becomes the new normal, by design. */
const LONGEST_SECONDS = 1500;
const MAX_FACTOR = 256;

/** About `count` events, interruptions and late senders, after which all is well again. */
export function randomScript(seed: number, count: number): Scene[] {
  const random = randomLcg(seed);
  const pick = <T>(items: T[]): T => items[Math.floor(random() * items.length)]!;
  const condition: Condition = { faults: new Map(), silent: new Set() };
  const { faults, silent } = condition;
  const scenes: Scene[] = [{ kind: 'wait', seconds: WARM_UP_SECONDS }];
  const began = new Map<string, number>();
  let [events, elapsedSeconds, isPromoted] = [0, 0, false];

  while (events < count || faults.size + silent.size > 0) {
    const endings: (Event & { service: string })[] = [
      ...[...faults.keys()].map((service) => ({ kind: 'recovery' as const, service })),
      ...[...silent].map((service) => ({ kind: 'return' as const, service })),
    ];
    const due = endings.filter(
      ({ kind, service }) =>
        events >= count || elapsedSeconds - began.get(kind + service)! > LONGEST_SECONDS / 2,
    );
    const heard = BACKENDS.filter((service) => !silent.has(service));
    const faulty = heard.filter((service) => faults.has(service));
    // A second fault is noticed once it is the greater.
    const factor = 4 * (max(faults.values(), (fault) => fault.factor) ?? 1);
    const service = pick(heard.filter((each) => !faults.has(each)));
    const fault: Event = { kind: 'fault', service, factor, isHarmful: random() < 0.5 };
    const event = pick<Event>(
      due.length > 0
        ? due
        : [
            ...endings,
            ...(faults.size < 2 && factor <= MAX_FACTOR ? [fault, fault] : []),
            ...(silent.size < 2
              ? [{ kind: 'silence', service: pick([...heard, ...faulty, ...faulty]) } as const]
              : []),
            { kind: 'gap', gapSeconds: pick([20, 60, 300, 480, 900, 3600]) },
          ],
    );
    apply(condition, event);
    if (event.kind === 'fault') began.set(`recovery${event.service}`, elapsedSeconds);
    if (event.kind === 'silence') began.set(`return${event.service}`, elapsedSeconds);
    const seconds =
      event.kind === 'gap' || event.kind === 'return' ? WARM_UP_SECONDS : FOLLOW_SECONDS;
    const scene: Scene = { ...event, seconds };
    if (random() < 0.5) {
      const kind = pick<Interruption>(['kill', isPromoted ? 'rollback' : 'promotion']);
      if (kind !== 'kill') isPromoted = !isPromoted;
      scene.interruption = { kind, afterSeconds: 10 * Math.floor(random() * 8) };
      events++;
    }
    const sending = BACKENDS.filter((each) => !silent.has(each));
    if (random() < 0.4) {
      // Less than the monitor's silence, after which the service would rightly be missed.
      const lateSeconds = 30 + 10 * Math.floor(random() * 5);
      const suspects = sending.filter((each) => faults.has(each));
      scene.late = { service: pick([...sending, ...suspects, ...suspects]), seconds: lateSeconds };
      if (scene.interruption) scene.interruption.afterSeconds = lateSeconds;
      events++;
    }
    scenes.push(scene);
    elapsedSeconds += seconds;
    events++;
  }
  return scenes;
}
