import { onTestFinished } from 'vitest';
import {
  alertmanagerProgram,
  startAlertmanager,
  type Alertmanager,
} from '@forewarn/servers/alertmanager.ts';

/** With FOREWARN_TEST_SERVERS=1, a missing server fails its tests instead of skipping them. */
export const testsAlertmanager =
  process.env.FOREWARN_TEST_SERVERS === '1' || alertmanagerProgram() !== undefined;

/** A real Alertmanager until the test ends. To bring back one that was closed, pass its `url`. */
export async function serveAlertmanager(url?: string): Promise<Alertmanager> {
  const alertmanager = await startAlertmanager(url);
  onTestFinished(alertmanager.close);
  return alertmanager;
}
