// Runs sets of queries, and gives each service's series and the calls between services.
import { Places, spellPart, withPlace, type Call } from '@forewarn/telemetry';
import type { Grid, PrometheusClient, RangeSeries } from './client.ts';
import { CALLEE_NAMESPACE, type MetricQuery, type QuerySet } from './queries.ts';
import { ask, runQuery, seriesIn, serviceName, type Reply, type ServiceSeries } from './replies.ts';

/** Calls are looked for once in this long, which is how far back Prometheus finds a sample. */
const CALLS_STEP_SECONDS = 300;
const MAX_CALLS_POINTS = 200;

/** How to settle what `Places` had to assume. */
export const SCOPE_ADVICE =
  'To read one environment alone, give --namespace NAME or --label cluster=NAME';

/** As in files, a spelling that has been given up may linger at zero, and then the next one counts. */
function fillFrom({ values }: ServiceSeries, next: Float64Array): void {
  next.forEach((value, row) => {
    if (Number.isNaN(values[row]) || (values[row] === 0 && value > 0)) values[row] = value;
  });
}

/** A counter of failed requests does not exist until the first one, so until then none failed. */
function zeroErrors(columns: Map<string, ServiceSeries>): void {
  for (const workload of [...columns.values()].filter(({ kind }) => kind === 'workload')) {
    const zeros = workload.values.map((value) => (Number.isNaN(value) ? NaN : 0));
    const column = `${workload.service}_error`;
    if (columns.has(column)) fillFrom(columns.get(column)!, zeros);
    else columns.set(column, { ...workload, kind: 'error', values: zeros });
  }
}

/**
 * Each service's metrics on the grid. Where several sets give the same metric of a service, the
 * first counts. `answered` holds the queries that returned anything. `places` keeps the names as
 * earlier readings gave them.
 */
export async function readServiceSeries(
  client: PrometheusClient,
  sets: QuerySet[],
  grid: Grid,
  places: Places = new Places(),
): Promise<{ series: ServiceSeries[]; answered: MetricQuery[] }> {
  const replies: Reply[] = [];
  for (const set of sets)
    for (const query of set.metrics)
      for (const promql of query.promql) replies.push(await ask(client, set, query, promql, grid));
  const heard = new Set(replies.flatMap(({ found }) => found.map(({ placed }) => placed)));
  const nameOf = places.see(heard, grid.startSeconds);

  const columns = new Map<string, ServiceSeries>();
  const answered = new Set<MetricQuery>();
  for (const set of sets) {
    const own = new Map<string, ServiceSeries>();
    for (const reply of replies.filter((each) => each.set === set))
      for (const series of seriesIn(reply, nameOf)) {
        const column = `${series.service}_${series.kind}`;
        if (own.has(column)) fillFrom(own.get(column)!, series.values);
        else own.set(column, series);
        answered.add(reply.query);
      }
    if (set.metrics.some(({ kind }) => kind === 'error')) zeroErrors(own);
    for (const [column, series] of own) if (!columns.has(column)) columns.set(column, series);
  }
  const series = [...columns.keys()].toSorted().map((key) => columns.get(key)!);
  return { series, answered: [...answered] };
}

/** The calls seen during the grid, each when it was first seen, possibly with repeats. */
export async function readCalls(
  client: PrometheusClient,
  sets: QuerySet[],
  during: Grid,
  places: Places,
): Promise<Call[]> {
  const spanSeconds = (during.length - 1) * during.stepSeconds;
  const stepSeconds = Math.max(CALLS_STEP_SECONDS, Math.ceil(spanSeconds / MAX_CALLS_POINTS));
  const steps = Math.floor(spanSeconds / stepSeconds);
  const startSeconds = during.startSeconds + spanSeconds - steps * stepSeconds;
  const grid = { startSeconds, stepSeconds, length: steps + 1 };
  const nameOf = places.namer();
  /** A call stays in its caller's place, unless it names a namespace that has the callee. */
  function callOf(labels: RangeSeries['labels'], timeSeconds: number): Call {
    const [caller, callee] = [serviceName(labels.caller!), serviceName(labels.callee!)];
    const namespace = spellPart(labels[CALLEE_NAMESPACE] ?? '');
    const elsewhere = { ...labels, workload_namespace: namespace, service_namespace: '' };
    const called = namespace && places.isIn(callee, namespace) ? elsewhere : labels;
    return {
      timeSeconds,
      caller: nameOf(withPlace(caller, labels))!,
      callee: nameOf(withPlace(callee, called))!,
    };
  }
  const calls: Call[] = [];
  for (const set of sets)
    for (const promql of set.calls) {
      const subject = `query "dependencies" of ${set.name}`;
      const found = await runQuery(client, subject, promql, grid, [['caller'], ['callee']], set);
      for (const { labels, values } of found) {
        const row = values.findIndex((value) => value > 0);
        if (row >= 0) calls.push(callOf(labels, startSeconds + row * stepSeconds));
      }
    }
  return calls;
}

export const isAmong = (services: Set<string>, { caller, callee }: Call): boolean =>
  caller !== callee && services.has(caller) && services.has(callee);

/** Each call once as `[caller, callee]`, in order, without those to or from a name that has no metrics. */
export function callsAmong(services: Set<string>, calls: Call[]): [string, string][] {
  const pairs = calls
    .filter((call) => isAmong(services, call))
    .map(({ caller, callee }): [string, string] => [caller, callee]);
  return [...new Map(pairs.map((pair) => [pair.join(), pair])).values()].toSorted();
}
