import { json } from 'node:stream/consumers';
import { createClient } from '@forewarn/client';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { WAITING } from '@forewarn/test/waiting.ts';
import { describe, expect, test, vi } from 'vitest';

/** Shares the server of the file that calls it. */
export function setupSuite(siteOf) {
  const admin = (more = {}) => createClient({ url: siteOf().url, token: 'admin-secret', ...more });

  describe('setting up', () => {
    test("a test alert has the target's own form and severity, and its end waits in the outbox", async () => {
      const events = [];
      const url = await serveHttp(async (request, response) => {
        events.push(await json(request));
        response.writeHead(events.length === 1 ? 400 : 202).end();
      });
      const client = admin();
      await client.setAlertTarget('pager', { kind: 'pagerduty', url, token: 'key' });
      await expect(client.testAlertTarget('pager')).rejects.toThrow(
        '"pager" did not get the test: it replied 400.',
      );
      expect(await client.testAlertTarget('pager')).toMatchObject({ pending: 1, dropped: 0 });
      expect(events[1]).toMatchObject({
        event_action: 'trigger',
        payload: { severity: 'critical' },
      });
      expect(await siteOf().db.delivery.findMany()).toMatchObject([
        { alert: { id: events[1].dedup_key, status: 'resolved' } },
      ]);
      await client.deleteAlertTarget('pager');
      await expect(client.testAlertTarget('pager')).rejects.toThrow(/no alert target/);
    });

    test('one backtest runs at a time, ends with its caller, and names why it failed', async () => {
      let [asked, hangs] = [0, true];
      const url = await serveHttp((_request, response) => {
        asked++;
        if (!hangs) response.writeHead(401).end();
      });
      const source = { kind: 'prometheus', url, token: 'a-secret' } as const;
      const leave = new AbortController();
      const left = admin({ signal: leave.signal })
        .backtest({ source })
        .catch((error) => error.message);
      await vi.waitUntil(() => asked, WAITING);
      await expect(admin().backtest({ source })).rejects.toThrow(/another backtest is running/);
      leave.abort();
      expect(await left).toMatch(/ended before the backtest did/);
      hangs = false;
      await vi.waitFor(
        () => expect(admin().backtest({ source })).rejects.toThrow(/refused the credentials/),
        WAITING,
      );
      await expect(admin().backtest({ source, seconds: 1e7 })).rejects.toThrow(/at most 14 days/);
    });
  });
}
