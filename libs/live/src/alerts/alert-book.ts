import { randomUUID } from 'node:crypto';
import type { Alert, AlertQuery, Page, PageQuery } from '@forewarn/contracts';
import { findPage, type Queries } from '@forewarn/store';
import { enqueue, type Notice } from './outbox.ts';

/** Alertmanager forgets an alert that is not repeated, and loses its alerts when it restarts. */
const REMIND_MS = 30_000;

const NAMES: Record<Alert['kind'], string> = {
  warning: 'ForewarnWarning',
  critical: 'ForewarnCritical',
  silent: 'ForewarnTelemetrySilent',
  missing: 'ForewarnTelemetryMissing',
  drift: 'ForewarnTelemetryDrift',
  dropping: 'ForewarnTelemetryDropping',
  scoring: 'ForewarnScoringFailed',
  shadow: 'ForewarnShadowFailed',
};

const suspectOf = (alert: Alert): string | undefined => alert.prediction?.ranking[0]?.service;

/** A monitor's firing alerts, at most one of each kind, and the changes that are yet to be committed. */
export class AlertBook {
  /** The monitor's own, for new alerts. */
  labels: Record<string, string> = {};
  readonly #notices: Notice[] = [];

  private constructor(
    private readonly monitor: string,
    private readonly publicUrl: string,
    private readonly open: Map<Alert['kind'], { alert: Alert; sentMs: number }>,
  ) {}

  static async open(db: Queries, monitor: string, publicUrl: string): Promise<AlertBook> {
    const rows = await db.alert.findMany({ where: { monitorName: monitor, firing: true } });
    const open = rows.map((row) => ({ alert: row.content as Alert, sentMs: +row.sentAt }));
    return new AlertBook(monitor, publicUrl, new Map(open.map((each) => [each.alert.kind, each])));
  }

  get hasNews(): boolean {
    return this.#notices.length > 0;
  }

  firing(kind: Alert['kind']): boolean {
    return this.open.has(kind);
  }

  /** Raises the alert, or brings it up to date. Of updates, only a new first suspect is news. */
  fire(kind: Alert['kind'], message: string, about?: Pick<Alert, 'incident' | 'prediction'>): void {
    const open = this.open.get(kind);
    const alert = {
      ...(open?.alert ?? this.#newAlert(kind, about?.incident ?? null, about?.prediction?.time)),
      ...about,
      summary: `${this.monitor}: ${message}`,
    };
    if (!open) this.#send(alert, 'change');
    else if (suspectOf(alert) !== suspectOf(open.alert)) this.#send(alert, 'update');
    else open.alert = alert;
  }

  #newAlert(kind: Alert['kind'], incident: string | null, time?: string): Alert {
    const { monitor } = this;
    const severity = kind === 'critical' ? 'critical' : 'warning';
    const own = { alertname: NAMES[kind], severity, monitor, ...(incident && { incident }) };
    return {
      id: randomUUID(),
      monitor,
      kind,
      severity,
      status: 'firing',
      summary: '',
      labels: { ...own, ...this.labels },
      incident,
      prediction: null,
      link: `${this.publicUrl}/${incident ? `incidents/${incident}` : `live/${monitor}`}`,
      startedAt: new Date(time ?? Date.now()).toISOString(),
      resolvedAt: null,
    };
  }

  resolve(kind: Alert['kind']): void {
    const alert = this.open.get(kind)?.alert;
    if (!alert) return;
    this.#send({ ...alert, status: 'resolved', resolvedAt: new Date().toISOString() }, 'change');
    this.open.delete(kind);
  }

  resolveAll(): void {
    for (const kind of this.open.keys()) this.resolve(kind);
  }

  remind(): void {
    for (const { alert, sentMs } of this.open.values())
      if (Date.now() - sentMs >= REMIND_MS) this.#send(alert, 'reminder');
  }

  #send(alert: Alert, reason: Notice['reason']): void {
    this.open.set(alert.kind, { alert, sentMs: Date.now() });
    this.#notices.push({ alert, reason });
  }

  async commit(tx: Queries, targets: string[]): Promise<void> {
    const notices = this.#notices.splice(0);
    for (const alert of new Map(notices.map(({ alert }) => [alert.id, alert])).values()) {
      const update = { firing: alert.status === 'firing', content: alert, sentAt: new Date() };
      const create = { id: alert.id, monitorName: this.monitor, ...update };
      await tx.alert.upsert({ where: { id: alert.id }, create, update, select: { id: true } });
    }
    if (notices.length > 0) await enqueue(tx, targets, notices);
  }
}

export function listAlerts(db: Queries, query: AlertQuery & PageQuery): Promise<Page<Alert>> {
  const where = { monitorName: query.monitor, firing: query.status && query.status === 'firing' };
  return findPage(
    'seq',
    query,
    (page) => db.alert.findMany({ ...page, where: { ...page.where, ...where } }),
    (row) => row.content as Alert,
  );
}

export async function firingAlert(
  db: Queries,
  monitorName: string,
  kind: Alert['kind'],
): Promise<Alert | undefined> {
  const where = { monitorName, firing: true, content: { path: ['kind'], equals: kind } };
  return (await db.alert.findFirst({ where }))?.content as Alert | undefined;
}
