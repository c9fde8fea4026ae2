// Joins a pooled model's network with its rules.
import type { Pooled } from '@forewarn/contracts';
import type { Window } from '@forewarn/features';
import { adjacencyReader } from '@forewarn/graph';
import type { ModelOutput, ModelSetting } from '@forewarn/models';
import { bisectLeft } from 'd3-array';
import type { MovementOf } from '../movement.ts';
import { blameIn } from './blame.ts';
import { outlookIn, type Outlook } from './forecast.ts';
import {
  errorsAfterRelease,
  finenessOf,
  hasTrafficStopped,
  highestOf,
  isSilent,
  lastingIn,
  overall,
  strengthsIn,
} from './strengths.ts';

export interface Blended extends ModelOutput {
  movementOf: MovementOf;
  outlook?: Outlook;
  /** That the outlook's limit is reached within the horizon, if that would be a failure. */
  limitChance?: number;
  /** Why this is a page, whatever the risk. */
  emergency?: 'traffic stopped' | 'limit near';
}

/** With no strength at all, the rules are as sure of health as a network gets. */
const CALM_LOGIT = -10;
/** An outage, or a limit within reach, counts as this many times the strength that warns. */
const PLAIN_FAULT = 2.5;
/** With no entry service, and no latency or errors to go by, a failure is never more likely than not. */
const UNSEEN_HARM_LOGIT = -1;

export function blender(
  { config, features, scoring, graph }: ModelSetting,
  { rules, blend, forecast }: Pooled,
): (window: Window, network: ModelOutput) => Blended {
  const adjacencyOf = adjacencyReader(graph);
  const marked = new Set(features.marked);
  const logitOf = (strength: number): number =>
    Math.max(
      CALM_LOGIT,
      scoring.calibration.usualWarning + rules.logits * Math.log(strength / rules.warning),
    );

  return (window, network) => {
    const frame = window.at(-1)!;
    const { services } = frame;
    const entries = [...marked].flatMap((name) => {
      const v = bisectLeft(services, name);
      return services[v] === name ? v : [];
    });
    const strengths = strengthsIn(frame, rules);
    const outlook = outlookIn(frame, config.labels.slo, forecast);
    const leftSeconds = outlook?.leftSeconds ?? Infinity;
    const hasStopped = hasTrafficStopped(frame, entries, rules);
    const plain = PLAIN_FAULT * rules.warning;
    const isNear = leftSeconds <= forecast.warningSeconds;
    // A rise toward the SLO is a symptom, and a callee may be to blame for it.
    if (isNear && !outlook!.isSlo) {
      const v = services.indexOf(outlook!.service);
      strengths.own[v] = Math.max(plain, strengths.own[v]!);
      strengths.totals[v] = Math.hypot(strengths.symptoms[v]!, strengths.own[v]);
    }
    const blame = blameIn(
      frame,
      strengths,
      adjacencyOf(services),
      features.plan.stepSeconds,
      rules,
    );
    if (hasStopped) for (const v of entries) blame[v]! += rules.warning;

    const isPlain = hasStopped || isNear;
    const ruled = logitOf(Math.max(overall(strengths.totals, rules), isPlain ? plain : 0));
    const lasted = logitOf(overall(lastingIn(frame, marked, rules), rules));
    const joined =
      blend.network * (network.faultLogit + blend.networkOffset) + (1 - blend.network) * ruled;
    const released = rules.releaseLogits * errorsAfterRelease(frame, rules);
    const isHarmSeen =
      entries.length > 0 || strengths.symptoms.some((symptom) => symptom > rules.warning / 2);
    const emergency = hasStopped
      ? 'traffic stopped'
      : outlook?.isFatal && leftSeconds <= forecast.criticalSeconds
        ? 'limit near'
        : undefined;
    const likeliest = network.serviceScores[highestOf(network.serviceScores)]!;
    const { networkVeto, networkRanking, rulesRanking, calm } = blend;
    const fineness = finenessOf(frame, highestOf(strengths.totals));
    return {
      faultLogit: Math.max(
        joined + released - blend.fineLogits * fineness,
        ruled - (isPlain ? 0 : blend.rulesMargin),
        lasted - blend.lastingMargin,
      ),
      failureLogit: isHarmSeen
        ? network.failureLogit
        : Math.min(network.failureLogit!, UNSEEN_HARM_LOGIT),
      serviceScores: network.serviceScores.map((own, v) => {
        // A team's incidents may hold no crash, and its network then takes a silent service for a calm one.
        const logit =
          isSilent(frame, v) && blame[v]! > rules.warning / 2
            ? likeliest
            : Math.max(own, likeliest - networkVeto);
        return networkRanking * logit + rulesRanking * Math.log(calm + blame[v]!);
      }),
      movementOf: (v) => (isSilent(frame, v) ? undefined : 2 * Math.asinh(strengths.totals[v]!)),
      ...(outlook && { outlook }),
      ...(outlook?.isFatal && {
        limitChance: 1 / (1 + (leftSeconds / config.labels.horizonSeconds) ** forecast.sharpness),
      }),
      ...(emergency && { emergency }),
    };
  };
}
