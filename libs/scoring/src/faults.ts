// Follows the faults of an alarm: whom each names, when another begins, and when each is over.
import type { Dependency } from '@forewarn/dataset';
import { windowSecondsOf, type FeatureSetting } from '@forewarn/features';
import { group, min } from 'd3-array';
import { newAlarm, newFault, type Alarm, type Fault } from './alarm.ts';
import type { Observed } from './observe.ts';

/** What the model makes of one decision, by itself. */
export interface Finding {
  isAlarm: boolean;
  isCritical: boolean;
  /** Whether the signs are enough to raise that level now, and not only to keep it. */
  wouldWarn: boolean;
  wouldPage: boolean;
}

export interface FaultSetting extends FeatureSetting {
  entryServices?: string[];
  calls?: Dependency[];
}

export interface FaultFollower {
  /** Advances `alarm` in place by one decision. Returns it, a new one, or nothing if none is on. */
  step(alarm: Alarm | undefined, observed: Observed, finding: Finding): Alarm | undefined;
  /** Whether the model cannot tell, at that time, if the fault goes on. */
  isHidden(fault: Fault, timeSeconds: number): boolean;
}

type Ranked = Observed['signals']['ranking'][number];

export function faultFollower(
  { features, scoring, entryServices = [], calls = [] }: FaultSetting,
  decisions: { clear: number; criticalHold: number },
): FaultFollower {
  const { strideSeconds } = features.plan;
  const windowSeconds = windowSecondsOf(features);
  const clearSeconds = decisions.clear * strideSeconds;
  const { movedLevel, fadedShare, outrankedShare, maxHeldSeconds } = scoring.faults;
  /** Movement is a mean over this long, so onsets that are closer cannot be told apart. */
  const recentSeconds = scoring.ranking.recentShare * windowSeconds;
  const callsTo = group(calls, ({ callee }) => callee);

  const isHidden = (fault: Fault, timeSeconds: number): boolean =>
    timeSeconds <= fault.doubtedSeconds && fault.heldSeconds < maxHeldSeconds;

  const isHeld = (fault: Fault, timeSeconds: number): boolean =>
    isHidden(fault, timeSeconds) ||
    (fault.inherited !== null &&
      timeSeconds - fault.movedSeconds < clearSeconds &&
      fault.heldSeconds < maxHeldSeconds);

  /**
   * Whether the model's word alone corrects the suspect: while a fault has yet to fill a window, and
   * always under z-scores fitted in training, against which a service under another load has moved.
   */
  const isUnsettled = (fault: Fault, timeSeconds: number): boolean =>
    Boolean(features.global) || timeSeconds - fault.sinceSeconds <= windowSeconds;

  /** Where no calls are known, any service may. */
  function mayDependOn(service: string, callee: string): boolean {
    const dependants = new Set([callee]);
    for (const each of dependants)
      for (const { caller } of callsTo.get(each) ?? []) dependants.add(caller);
    return calls.length === 0 || dependants.has(service);
  }

  function watch(fault: Fault, { timeSeconds, unseen, signals }: Observed): void {
    // One that was gone well before the fault, such as a job that has ended, hides nothing of it.
    const longestSeconds = timeSeconds - fault.sinceSeconds + windowSeconds;
    const isUnseen = [fault.service, ...entryServices].some(
      (service) => (unseen?.get(service) ?? Infinity) <= longestSeconds,
    );
    if (isUnseen) {
      fault.doubtedSeconds = Math.max(fault.doubtedSeconds, timeSeconds);
      fault.movedSeconds = timeSeconds;
      return;
    }
    const lackingSeconds = timeSeconds - strideSeconds - fault.seenSeconds;
    if (lackingSeconds > 0) {
      const untilSeconds = timeSeconds + Math.min(windowSeconds, lackingSeconds) - strideSeconds;
      fault.doubtedSeconds = Math.max(fault.doubtedSeconds, untilSeconds);
      fault.heldSeconds = 0;
    }
    fault.seenSeconds = timeSeconds;
    const movement =
      signals.ranking.find(({ service }) => service === fault.service)?.movement ?? 0;
    fault.peakMovement = Math.max(fault.peakMovement, movement);
    if (movement >= Math.min(movedLevel, fadedShare * fault.peakMovement))
      fault.movedSeconds = timeSeconds;
  }

  function noteMovements(alarm: Alarm, { timeSeconds, signals }: Observed): void {
    const before = new Map(alarm.moving.map((each) => [each.service, each]));
    alarm.moving = signals.ranking.flatMap(({ service, movement = 0 }) => {
      if (movement < movedLevel) return [];
      const { sinceSeconds = timeSeconds, recent = [] } = before.get(service) ?? {};
      const kept = Math.ceil(windowSeconds / strideSeconds);
      return { service, sinceSeconds, recent: [...recent, movement].slice(-kept) };
    });
  }

  /** A late sender may hold the cause. It stays a candidate until its return has filled two windows. */
  function noteUnseen(alarm: Alarm, { timeSeconds, unseen }: Observed): void {
    if (timeSeconds === alarm.raisedSeconds)
      alarm.unseenAtFirst = [...(unseen?.keys() ?? [])].map((service) => ({
        service,
        lastSeconds: timeSeconds,
      }));
    for (const each of alarm.unseenAtFirst)
      if (unseen?.has(each.service)) each.lastSeconds = timeSeconds;
    alarm.unseenAtFirst = alarm.unseenAtFirst.filter(
      ({ lastSeconds }) => timeSeconds - lastSeconds <= 2 * windowSeconds,
    );
  }

  /** What it would mean to put `top` first. As a fault spreads or fades, the model often blames its victims. */
  function judge(
    alarm: Alarm,
    top: Ranked,
    { timeSeconds, signals }: Observed,
    isEscalation: boolean,
  ): 'correction' | 'another fault' | undefined {
    const lead = alarm.faults[0]!;
    const hidden = alarm.faults.filter((fault) => isHidden(fault, timeSeconds));
    if (hidden.some(({ service }) => mayDependOn(top.service, service))) return undefined;
    const own = signals.ranking.find(({ service }) => service === lead.service);
    const [movement, ownMovement] = [top.movement ?? 0, own?.movement ?? 0];
    const moving = alarm.moving.find(({ service }) => service === top.service);
    const isFading =
      ownMovement < fadedShare * lead.peakMovement && lead.peakMovement >= movedLevel;
    const mayCorrect = !hidden.includes(lead) && !isFading;

    // When it began is not known, and the suspect may have been only its victim.
    const wasUnseen = alarm.unseenAtFirst.some(({ service }) => service === top.service);
    const isFirstFault = lead.sinceSeconds === alarm.raisedSeconds && !hidden.includes(lead);
    if (wasUnseen && isFirstFault && mayDependOn(lead.service, top.service)) return 'correction';

    const hasJustBegun = moving && timeSeconds - moving.sinceSeconds <= windowSeconds;
    if (hasJustBegun && moving.sinceSeconds - lead.sinceSeconds > recentSeconds)
      return 'another fault';
    if (mayCorrect && (isUnsettled(lead, timeSeconds) || lead.peakMovement < movedLevel))
      return 'correction';
    if (hidden.includes(lead)) return undefined;
    if (isEscalation) return 'another fault';
    if (!moving) return undefined;
    const outranks =
      movement > ownMovement + movedLevel || (own?.score ?? 0) < outrankedShare * top.score;
    const hasJumped = movement - min(moving.recent)! >= movedLevel;
    const beganLater = moving.sinceSeconds - lead.sinceSeconds > windowSeconds;
    if (outranks && (hasJumped || (beganLater && !isFading))) return 'another fault';
    if (outranks && mayCorrect) return 'correction';
    return timeSeconds - lead.movedSeconds >= windowSeconds ? 'another fault' : undefined;
  }

  function chooseSuspect(alarm: Alarm, observed: Observed, finding: Finding): void {
    const { timeSeconds } = observed;
    const top = observed.signals.ranking[0]!;
    const lead = alarm.faults[0]!;
    const { challenger } = alarm;
    alarm.challenger = null;
    if (top.service === lead.service || !finding.wouldWarn) return;

    const open = alarm.faults.find(({ service }) => service === top.service);
    if (open) {
      if (open.movedSeconds === timeSeconds && !isHidden(lead, timeSeconds))
        alarm.faults = [open, ...alarm.faults.filter((fault) => fault !== open)];
      return;
    }
    // A page cannot wait to learn whom it should name.
    const isEscalation = finding.isCritical && !alarm.faults.some(({ isCritical }) => isCritical);
    const change = judge(alarm, top, observed, isEscalation);
    if (!change) return;
    const sinceSeconds =
      challenger?.service === top.service ? challenger.sinceSeconds : timeSeconds;
    const isPrompt = isEscalation || (change === 'correction' && isUnsettled(lead, timeSeconds));
    if (!isPrompt && timeSeconds - sinceSeconds + strideSeconds < clearSeconds) {
      alarm.challenger = { service: top.service, sinceSeconds };
      return;
    }
    const fault = { ...newFault(top.service, timeSeconds), peakMovement: top.movement ?? 0 };
    if (change === 'another fault') alarm.faults.unshift(fault);
    else {
      const { isCritical, pageLeftSeconds } = lead;
      alarm.faults[0] = { ...fault, sinceSeconds: lead.sinceSeconds, isCritical, pageLeftSeconds };
    }
  }

  /** Harm often comes and goes, and each return would page again. The hold keeps no fault open. */
  function holdPage(fault: Fault): void {
    // The first decision without the signs counts down too, and is itself the first that is held.
    fault.pageLeftSeconds = fault.isCritical
      ? (decisions.criticalHold + 1) * strideSeconds
      : Math.max(0, fault.pageLeftSeconds - strideSeconds);
  }

  function step(given: Alarm | undefined, observed: Observed, finding: Finding): Alarm | undefined {
    const { timeSeconds } = observed;
    const top = observed.signals.ranking[0];
    if (!top || (!given && !finding.isAlarm)) return given;
    const alarm = given ?? newAlarm(newFault(top.service, timeSeconds));
    const areUsersAffected = (): boolean =>
      alarm.moving.some(({ service }) => entryServices.includes(service));
    const wereUsersAffected = areUsersAffected();
    noteMovements(alarm, observed);
    noteUnseen(alarm, observed);
    const areUsersSeen = !entryServices.some((entry) => observed.unseen?.has(entry));
    alarm.haveUsersRecovered =
      !areUsersAffected() && (alarm.haveUsersRecovered || (wereUsersAffected && areUsersSeen));
    for (const fault of alarm.faults) watch(fault, observed);
    if (finding.isAlarm) chooseSuspect(alarm, observed, finding);

    const lead = alarm.faults[0]!;
    if (top.service === lead.service && finding.wouldWarn && !isHidden(lead, timeSeconds))
      Object.assign(lead, { ledSeconds: timeSeconds, score: top.score });
    // A page that is only dying down is not passed on to the next fault.
    if (
      finding.isCritical &&
      (finding.wouldPage || !alarm.faults.some((fault) => fault.isCritical))
    )
      lead.isCritical = true;

    const open = alarm.faults.filter((fault) => {
      if (alarm.haveUsersRecovered) fault.inherited &&= 'warning';
      if (!isHidden(fault, timeSeconds)) {
        if (fault.inherited === 'critical' ? finding.isCritical : finding.isAlarm)
          fault.inherited = null;
        if (fault.inherited !== 'critical' || !isHeld(fault, timeSeconds))
          fault.isCritical &&= finding.isCritical;
      }
      if (isHeld(fault, timeSeconds)) {
        if (!finding.isAlarm) fault.heldSeconds += strideSeconds;
        return true;
      }
      const isNeeded =
        fault === lead && (alarm.faults.length === 1 || lead.ledSeconds === timeSeconds);
      return finding.isAlarm && (isNeeded || timeSeconds - fault.movedSeconds < clearSeconds);
    });
    if (open.length === 0 && !finding.isAlarm) return undefined;
    alarm.faults = open.length > 0 ? open : [lead];
    if (finding.isCritical && !alarm.faults.some((fault) => fault.isCritical))
      alarm.faults[0]!.isCritical = true;
    alarm.faults.forEach(holdPage);
    return alarm;
  }

  return { step, isHidden };
}
