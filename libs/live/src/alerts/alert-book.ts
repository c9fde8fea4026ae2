import { randomUUID } from 'node:crypto';
import {
  alertSchema,
  type Alert,
  type AlertQuery,
  type MonitorSettings,
  type Page,
  type PageQuery,
} from '@forewarn/contracts';
import { findPage, type Queries, type Row } from '@forewarn/store';
import { explain, type ExplanationSources } from './explanation.ts';
import { enqueue, type Notice } from './outbox.ts';

/** Alertmanager forgets an alert that is not repeated, and loses its alerts when it restarts. */
const REMIND_MS = 30_000;

export const ALERT_NAMES: Record<Alert['kind'], string> = {
  warning: 'ForewarnWarning',
  critical: 'ForewarnCritical',
  silent: 'ForewarnTelemetrySilent',
  missing: 'ForewarnTelemetryMissing',
  drift: 'ForewarnTelemetryDrift',
  dropping: 'ForewarnTelemetryDropping',
  scoring: 'ForewarnScoringFailed',
  shadow: 'ForewarnShadowFailed',
  test: 'ForewarnTest',
};

/** What an alert is about. An incident's alerts stay the same ones when its suspect is corrected. */
export type Topic = Pick<Alert, 'kind'> &
  Partial<Pick<Alert, 'incident' | 'service' | 'prediction'>>;

const keyOf = ({ kind, incident, service }: Topic): string =>
  `${kind}/${incident ?? service ?? ''}`;

const suspectOf = (alert: Alert): string | undefined => alert.prediction?.ranking[0]?.service;

const toAlert = (row: Row.Alert): Alert => alertSchema.parse(row.content);

export const resolved = (alert: Alert): Alert => ({
  ...alert,
  status: 'resolved',
  resolvedAt: new Date().toISOString(),
});

export async function firingAlerts(db: Queries, monitorName: string): Promise<Alert[]> {
  const where = { monitorName, firing: true };
  return (await db.alert.findMany({ where, orderBy: { seq: 'asc' } })).map(toAlert);
}

/** A monitor's firing alerts, at most one on each topic, and the changes that are yet to be committed. */
export class AlertBook {
  /** The monitor's own, for new alerts. */
  labels: Record<string, string> = {};
  /** Whether a maintenance window covers an alert. One that has notified is never muted. */
  isMuted: (alert: Alert) => boolean = () => false;
  sources: ExplanationSources = {};
  readonly #notices: Notice[] = [];

  private constructor(
    private readonly monitor: string,
    private readonly publicUrl: string,
    private readonly open: Map<string, { alert: Alert; sentMs: number }>,
  ) {}

  static async open(db: Queries, monitor: string, publicUrl: string): Promise<AlertBook> {
    const rows = await db.alert.findMany({ where: { monitorName: monitor, firing: true } });
    const open = rows.map((row) => ({ alert: toAlert(row), sentMs: +row.sentAt }));
    return new AlertBook(
      monitor,
      publicUrl,
      new Map(open.map((each) => [keyOf(each.alert), each])),
    );
  }

  get hasNews(): boolean {
    return this.#notices.length > 0;
  }

  firing(topic: Topic): Alert | undefined {
    return this.open.get(keyOf(topic))?.alert;
  }

  /** Raises the alert, or brings it up to date. Of updates, only a corrected suspect is news. */
  fire(topic: Topic, message: string): void {
    const open = this.open.get(keyOf(topic));
    const known = { ...(open?.alert ?? this.#newAlert(topic)), ...topic };
    const explanation = explain(this.sources, known.service, known.prediction);
    const reason = explanation.words?.signals[0] ?? explanation.words?.forecast;
    const summary = `${this.monitor}: ${message}${reason ? ` (${reason})` : ''}`;
    const alert = { ...known, ...explanation, summary };
    if (!open) this.#send({ ...alert, muted: this.isMuted(alert) }, 'change');
    else if (suspectOf(alert) !== suspectOf(open.alert)) this.#send(alert, 'update');
    else open.alert = alert;
  }

  /** Its labels never change, since Alertmanager would take it for another alert and page again. */
  #newAlert({ kind, incident = null, service = null, prediction }: Topic): Alert {
    const { monitor } = this;
    const severity = kind === 'critical' ? 'critical' : 'warning';
    const serviceLabel = 'service' in this.labels ? 'forewarn_service' : 'service';
    const about = { ...(incident && { incident }), ...(service && { [serviceLabel]: service }) };
    return {
      id: randomUUID(),
      monitor,
      kind,
      severity,
      status: 'firing',
      muted: false,
      summary: '',
      labels: { alertname: ALERT_NAMES[kind], severity, monitor, ...this.labels, ...about },
      incident,
      service,
      prediction: null,
      ...explain({}, null, null),
      link: `${this.publicUrl}/${incident ? `incidents/${incident}` : `live/${monitor}`}`,
      startedAt: new Date(prediction?.time ?? Date.now()).toISOString(),
      resolvedAt: null,
    };
  }

  resolve(isOver: (alert: Alert) => boolean): void {
    for (const [key, { alert }] of this.open) {
      if (!isOver(alert)) continue;
      this.#send(resolved(alert), 'change');
      this.open.delete(key);
    }
  }

  /** An alert that has outlasted its maintenance window notifies now. */
  remind(): void {
    for (const { alert, sentMs } of this.open.values())
      if (alert.muted && !this.isMuted(alert)) this.#send({ ...alert, muted: false }, 'change');
      else if (Date.now() - sentMs >= REMIND_MS) this.#send(alert, 'reminder');
  }

  #send(alert: Alert, reason: Notice['reason']): void {
    this.open.set(keyOf(alert), { alert, sentMs: Date.now() });
    this.#notices.push({ alert, reason });
  }

  /** `tx` holds the lock on the monitor's row, so its targets cannot change meanwhile. */
  async commit(tx: Queries): Promise<void> {
    const notices = this.#notices.splice(0);
    if (notices.length === 0) return;
    for (const alert of new Map(notices.map(({ alert }) => [alert.id, alert])).values()) {
      const update = { firing: alert.status === 'firing', content: alert, sentAt: new Date() };
      const create = { id: alert.id, monitorName: this.monitor, ...update };
      await tx.alert.upsert({ where: { id: alert.id }, create, update, select: { id: true } });
    }
    const where = { name: this.monitor };
    const { settings } = await tx.monitor.findUniqueOrThrow({ where, select: { settings: true } });
    await enqueue(tx, (settings as Pick<MonitorSettings, 'targets'>).targets, notices);
  }
}

export function listAlerts(db: Queries, query: AlertQuery & PageQuery): Promise<Page<Alert>> {
  const where = { monitorName: query.monitor, firing: query.status && query.status === 'firing' };
  return findPage(
    'seq',
    query,
    (page) => db.alert.findMany({ ...page, where: { ...page.where, ...where } }),
    toAlert,
  );
}
