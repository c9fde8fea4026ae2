// The presets, on real servers, give what the same series give when they are read from a file.
import { readFileSync } from 'node:fs';
import { EXPORTER_CASES, kubelet, MEMORY, podA, podB } from '@forewarn/test/exporter-cases.ts';
import { startPrometheus, testsPrometheus } from '@forewarn/test/prometheus.ts';
import { serveVictoriaMetrics, testsVictoriaMetrics } from '@forewarn/test/victoria-metrics.ts';
import { range } from 'd3-array';
import { expect, onTestFinished, test } from 'vitest';
import { createPrometheusClient, presetQueries, readServiceSeries } from '../src/index.ts';

const PRESETS =
  'cadvisor kubeletstats kube-state-metrics application istio linkerd span-metrics service-graph';
const FILES_ONLY = /latency-99|network|calls|duration/;
const BEGIN = 15 * Math.floor(Date.now() / 15_000) - 3600;
const STEPS = 16;

const cut = `${'a'.repeat(53)}-7d9cx7k2p`;
const CASES: typeof EXPORTER_CASES = [
  ...EXPORTER_CASES.filter(([, , , noPreset]) => !noPreset),
  [
    "a rollout's old pods and containers linger no longer than the rate window",
    [
      [{ __name__: MEMORY, ...kubelet(podA, 'app') }, 9, 9, 'ended'],
      [{ __name__: MEMORY, ...kubelet(podB, 'app', '/old') }, 9, 9, 'ended'],
      [{ __name__: MEMORY, ...kubelet(podB, 'app') }, 5, 5],
      [{ __name__: MEMORY, ...kubelet(cut, 'app') }, 1, 1],
    ],
    { 'web/mem': 5, [`${cut.slice(0, 53)}/mem`]: 1 },
  ],
];

/** `scale` is how many of the server's units of time make a second. */
const samples = (scale) =>
  CASES.flatMap(([, all], example) =>
    all.flatMap(([{ __name__, ...labels }, first, second, ended]) => {
      const pairs = Object.entries({ ...labels, example }).filter(([, value]) => value !== '');
      const series = `${__name__}{${pairs.map(([name, value]) => `${name}="${value}"`)}}`;
      return range(ended ? STEPS / 2 : STEPS + 1).map(
        (i) => `${series} ${first + i * (second - first)} ${scale * (BEGIN + 15 * i)}`,
      );
    }),
  );

async function check(access) {
  const client = createPrometheusClient(access, { onWarning: expect.unreachable });
  const grid = { startSeconds: BEGIN + 15 * STEPS, stepSeconds: 15, length: 1 };
  for (const [example, [name, , meant]] of CASES.entries()) {
    const scope = { windowSeconds: 60, namespaces: [], labels: { example: `${example}` } };
    const sets = PRESETS.split(' ').map((preset) => presetQueries(preset, scope));
    const { series } = await readServiceSeries(client, sets, grid);
    const found = series.map((s) => [`${s.service}/${s.kind}`, Number(s.values[0].toPrecision(5))]);
    // A preset cannot tell that no status label is there, and gives no errors.
    const noErrors = 'web/workload' in meant ? [['web/error', 0]] : [];
    const expected = Object.entries(meant).filter(([key]) => !FILES_ONLY.test(key));
    expect
      .soft(Object.fromEntries(found), name)
      .toEqual(Object.fromEntries([...noErrors, ...expected]));
  }
}

test.runIf(testsPrometheus)('on Prometheus', async () => {
  const server = await startPrometheus(samples(1));
  onTestFinished(() => server.stop());
  await check({ ...server, ca: readFileSync(server.caFile, 'utf8') });
});

test.runIf(testsVictoriaMetrics)('on VictoriaMetrics', async () =>
  check({ url: await serveVictoriaMetrics(samples(1000)) }),
);
