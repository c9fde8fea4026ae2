// What must hold of a monitor's alerts after each scene of a random script.
import type { Alert } from '@forewarn/contracts';
import { ENTRY, type Condition, type Fault } from './system.ts';

const nameOf = ({ kind, service }: Alert): string => `${kind} ${service}`;

/** Give the result all of the monitor's alerts after each scene. It returns what is wrong with them. */
export function alertChecker(): (condition: Condition, alerts: Alert[]) => string[] {
  /** Those that are not yet seen to be over. */
  const open = new Map<string, Fault>();
  const seen = new Set<string>();
  let before = new Map<string, Alert>();

  return ({ faults, silent }, alerts) => {
    const isHarmed = (): boolean => [...open.values()].some(({ isHarmful }) => isHarmful);
    const wasHarmed = isHarmed();
    for (const service of open.keys()) if (!silent.has(service)) open.delete(service);
    for (const [service, fault] of faults) open.set(service, fault);
    const due = [
      ...[...open].flatMap(([service, { isHarmful }]) => [
        `warning ${service}`,
        ...(isHarmful ? [`critical ${service}`] : []),
      ]),
      ...[...silent].map((service) => `missing ${service}`),
    ];
    // While users are hit, a second fault pages too, as it may be the cause.
    const mayPage = ({ kind, service }: Alert): boolean =>
      kind === 'critical' && open.has(service!) && (isHarmed() || silent.has(service!));

    const problems: string[] = [];
    const firing = new Map<string, Alert>();
    // Those about the source follow the server's clock, which a script does not.
    for (const alert of alerts.filter(({ service }) => service !== null)) {
      const name = nameOf(alert);
      const isNew = !seen.has(alert.id);
      seen.add(alert.id);
      // A label keeps the first suspect, which is the victim if the culprit's telemetry came late.
      const wasLate = open.get(alert.service!)?.late?.service === alert.service;
      const labels = wasLate ? [alert.service, ENTRY] : [alert.service];
      if (isNew && !labels.includes(alert.labels.service!)) problems.push(`mislabelled: ${name}`);
      if (alert.status === 'resolved') {
        if (isNew && !(alert.kind === 'critical' && wasHarmed))
          problems.push(`came and went: ${name}`);
        else if (before.get(name)?.id === alert.id && due.includes(name))
          problems.push(`resolved too soon: ${name}`);
        continue;
      }
      if (firing.has(name)) problems.push(`doubled: ${name}`);
      if (!due.includes(name) && !mayPage(alert)) problems.push(`stuck: ${name}`);
      firing.set(name, alert);
    }
    before = firing;
    return [...problems, ...due.filter((name) => !firing.has(name)).map((name) => `lost: ${name}`)];
  };
}
