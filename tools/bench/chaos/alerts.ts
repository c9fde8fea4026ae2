// Plays a random script of faults, gaps, silences, late senders, kills and promotions to a real
// server and a real Alertmanager, and checks the alerts after each scene.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolveConfig, type Alert } from '@forewarn/contracts';
import { runPipeline } from '@forewarn/pipeline';
import { otlpSender } from '@forewarn/replay';
import { startAlertmanager, type Alertmanager } from '@forewarn/servers/alertmanager.ts';
import { until, type Deployment } from '@forewarn/servers/deployment.ts';
import { alertChecker } from '@forewarn/test/outages/check.ts';
import { play, randomScript, type Driver } from '@forewarn/test/outages/script.ts';
import { MODEL_CONFIGS, writeHealthyDataset } from '@forewarn/test/outages/system.ts';
import { check } from '../check.ts';
import { WORKERS } from './random-kills.ts';

const NAME = 'outages';
const SCENES_PER_REPORT = 25;

async function setUp(deployment: Deployment, alertmanager: Alertmanager): Promise<void> {
  const dir = join(deployment.dir, NAME);
  mkdirSync(dir);
  writeHealthyDataset(dir);
  for (const config of MODEL_CONFIGS) {
    const { modelFile } = await runPipeline(dir, resolveConfig(config));
    writeFileSync(join(deployment.dir, 'model.json'), modelFile);
    await deployment.succeed(`model import ${NAME} model.json`);
  }
  const { client } = deployment;
  await client.promote(NAME, { version: 1, force: true, reason: 'a benchmark' });
  await client.setAlertTarget(NAME, { kind: 'alertmanager', url: alertmanager.url });
  await client.createMonitor({ name: NAME, model: NAME, targets: [NAME] });
}

function driverFor(deployment: Deployment): Driver {
  const { client, url, token } = deployment;
  const sender = otlpSender({ url: `${url}/monitors/${NAME}`, token });
  const closedMs = async (): Promise<number> =>
    Date.parse((await client.getMonitor(NAME)).closedUntil ?? '');
  return {
    async send(samples, untilSeconds) {
      await sender.send({ samples });
      await client.flushMonitor(NAME);
      await until('the scores', async () => (await closedMs()) >= 1000 * untilSeconds);
    },
    async sendPart(samples, untilSeconds) {
      await sender.send({ samples });
      // After an outage, the steps rightly wait for the late sender.
      const deadline = Date.now() + 1500;
      await until(
        'the steps',
        async () => Date.now() > deadline || (await closedMs()) >= 1000 * (untilSeconds - 20),
      );
    },
    async interrupt(kind) {
      if (kind === 'promotion')
        await client.promote(NAME, { version: 2, force: true, reason: 'a benchmark' });
      else if (kind === 'rollback') await deployment.succeed(`model rollback ${NAME}`);
      else {
        await deployment.stop('SIGKILL');
        await deployment.start(WORKERS);
      }
    },
  };
}

const identities = (alerts: Pick<Alert, 'labels'>[]): string =>
  alerts
    .filter(({ labels }) => labels.service)
    .map(({ labels }) => `${labels.alertname}/${labels.service}/${labels.incident}`)
    .toSorted()
    .join();

export async function alertsThroughOutages(
  deployment: Deployment,
  seed: number,
  events: number,
): Promise<void> {
  const alertmanager = await startAlertmanager();
  try {
    await setUp(deployment, alertmanager);
    const script = randomScript(seed, events);
    const problemsIn = alertChecker();
    const problems: string[] = [];
    let alerts: Alert[] = [];
    for await (const { scene, condition } of play(script, driverFor(deployment))) {
      alerts = await deployment.client.listAlerts({ monitor: NAME });
      const at = script.indexOf(scene);
      for (const problem of problemsIn(condition, alerts)) problems.push(`scene ${at}, ${problem}`);
      if (at % SCENES_PER_REPORT === 0)
        console.error(`scene ${at} of ${script.length - 1}, ${problems.length} problems so far`);
      const firing = identities(alerts.filter(({ status }) => status === 'firing'));
      await until(
        `Alertmanager to hold just these alerts: ${firing}`,
        async () => identities(await alertmanager.alerts()) === firing,
      );
    }
    for (const problem of problems) console.log(problem);
    const interruptions = script.filter(({ interruption }) => interruption).length;
    check(
      problems.length === 0,
      `through ${script.length - 1} events, ${script.filter(({ late }) => late).length} late senders and ${interruptions} kills, promotions and rollbacks, none of ${alerts.length} alerts was lost, doubled, stuck or resolved too soon`,
    );
  } finally {
    await alertmanager.close();
  }
}
