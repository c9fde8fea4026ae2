// What someone on call would have seen in Alertmanager, and how that compares with what happened.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Alertmanager } from '@forewarn/servers/alertmanager.ts';
import { nowSeconds } from './load.ts';
import type { Episode } from './testbed.ts';

const POLL_MS = 200;
const WARNING = 'ForewarnWarning';

/** One alert. Times are Unix seconds, and all but `startSeconds` are when Alertmanager showed it. */
export interface Alarm {
  name: string;
  /** The time of the telemetry that raised it. */
  startSeconds: number;
  /** Its top suspect at first, and after each change. */
  suspects: { service: string | undefined; seconds: number }[];
  resolvedSeconds?: number;
}

export function watchAlarms(alertmanager: Alertmanager): { stop(): Promise<Alarm[]> } {
  const alarms = new Map<string, Alarm>();
  let watching = true;
  const watch = (async () => {
    for (; watching; await sleep(POLL_MS)) {
      const alerts = await alertmanager.alerts();
      const seconds = nowSeconds();
      const firing = alerts.map(({ labels, annotations: { suspect }, startsAt }) => {
        const key = JSON.stringify([labels, startsAt]);
        const startSeconds = Date.parse(startsAt) / 1000;
        const alarm = alarms.get(key) ?? { name: labels.alertname!, startSeconds, suspects: [] };
        alarms.set(key, alarm);
        if (alarm.suspects.length === 0 || alarm.suspects.at(-1)!.service !== suspect)
          alarm.suspects.push({ service: suspect, seconds });
        return alarm;
      });
      for (const alarm of alarms.values())
        if (!firing.includes(alarm)) alarm.resolvedSeconds ??= seconds;
    }
  })();
  return {
    async stop() {
      watching = false;
      await watch;
      return [...alarms.values()];
    },
  };
}

export const isWarning = (alarm: Alarm): boolean => alarm.name === WARNING;

/** An alarm that was on before the injection is not one for the fault, whatever it names later. */
export const isFor = ({ startSeconds }: Alarm, episode: Episode): boolean =>
  startSeconds > episode.startSeconds && startSeconds <= episode.endSeconds + 1;

export interface Verdict extends Episode {
  firstSuspect: string | undefined;
  /** From the first naming of the right service to the breach; undefined unless it came before one. */
  leadSeconds: number | undefined;
  /** From the fault's removal to the resolution of its last warning. */
  resolvedAfterSeconds: number | undefined;
}

export function judge(episode: Episode, alarms: Alarm[]): Verdict {
  const own = alarms.filter((alarm) => isWarning(alarm) && isFor(alarm, episode));
  const suspects = own.flatMap((alarm) => alarm.suspects);
  const right = suspects.find(({ service }) => service === episode.service);
  const lead = (episode.failureSeconds ?? NaN) - (right?.seconds ?? NaN);
  const resolved = own.at(-1)?.resolvedSeconds;
  return {
    ...episode,
    firstSuspect: suspects[0]?.service,
    leadSeconds: lead > 0 ? lead : undefined,
    resolvedAfterSeconds: resolved && resolved - episode.endSeconds,
  };
}
