import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { saveToken } from '@forewarn/store';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createApi } from '../src/index.ts';

/** Shares the database of the file that calls it, since an embedded one takes seconds to start. */
export function sessionSuite(servicesOf) {
  describe("the console's sessions", () => {
    let server, db;
    beforeAll(async () => {
      ({ db } = servicesOf());
      server = createApi({ ...servicesOf(), publicUrl: 'https://forewarn.test' }).listen(
        0,
        '127.0.0.1',
      );
      await once(server, 'listening');
    });
    afterAll(() => void server.close());

    /** Unlike fetch, it can send any Host. */
    async function send(line, headers = {}, body?) {
      const [method, path] = line.split(' ');
      const all = { 'Content-Type': 'application/json', ...headers };
      const sent = request({
        host: '127.0.0.1',
        port: server.address().port,
        method,
        path,
        headers: all,
      });
      const [response] = await once(sent.end(JSON.stringify(body)), 'response');
      return { status: response.statusCode, headers: response.headers, text: await text(response) };
    }
    const statusOf = async (line, headers, body?) => (await send(line, headers, body)).status;

    async function signIn(body, headers = {}) {
      const reply = await send('POST /api/v1/session', headers, body);
      const Cookie = reply.headers['set-cookie'][0].split(';')[0];
      return { Cookie, 'X-CSRF-Token': JSON.parse(reply.text).csrfToken };
    }
    async function newCode() {
      const reply = await send('POST /api/v1/session/links', {
        Authorization: 'Bearer reader-secret',
      });
      expect(JSON.parse(reply.text).url).toMatch(/^https:\/\/forewarn.test\/sign-in#/);
      return JSON.parse(reply.text).url.split('#')[1];
    }

    test('a link is used once, even by several at a time, and gives the scopes of its maker', async () => {
      const code = await newCode();
      expect(await statusOf('GET /api/v1/models', { Authorization: `Bearer ${code}` })).toBe(401);
      const tries = await Promise.all(
        [1, 2, 3, 4].map(() => statusOf('POST /api/v1/session', {}, { code })),
      );
      expect(tries.toSorted()).toEqual([201, 401, 401, 401]);

      const session = await signIn({ code: await newCode() });
      expect(await statusOf('GET /api/v1/models', session)).toBe(200);
      expect(await statusOf('POST /api/v1/experiments', session, {})).toBe(403);
    });

    test('neither half of a session works alone, or with the half of another', async () => {
      const [one, other] = [
        await signIn({ token: 'admin-secret' }),
        await signIn({ token: 'admin-secret' }),
      ];
      const halves = [
        { Cookie: one.Cookie },
        { 'X-CSRF-Token': one['X-CSRF-Token'] },
        { ...other, Cookie: one.Cookie },
      ];
      for (const headers of halves)
        for (const line of ['GET /api/v1/models', 'POST /api/v1/clean-up'])
          expect(await statusOf(line, headers)).toBe(401);
      const stored = JSON.stringify(await db.session.findMany());
      for (const secret of [one['X-CSRF-Token'], one.Cookie.split('=')[1]])
        expect(stored).not.toContain(secret);
    });

    test('a session ends on signing out, with age, and when its token is replaced', async () => {
      await saveToken(db, { name: 'rotated', scopes: ['read'] }, 'first-secret');
      const code = await newCode();
      for (const end of [
        (session) => send('DELETE /api/v1/session', session),
        () => db.session.updateMany({ data: { expiresAt: new Date(Date.now() - 1000) } }),
        () => saveToken(db, { name: 'rotated', scopes: ['read'] }, 'second-secret'),
      ]) {
        const session = await signIn({ token: 'first-secret' });
        expect(await statusOf('GET /api/v1/session', session)).toBe(200);
        await end(session);
        expect(await statusOf('GET /api/v1/session', session)).toBe(401);
      }
      expect(await statusOf('POST /api/v1/session', {}, { code })).toBe(401);
    });

    test("another origin's page can neither sign in nor use a session", async () => {
      const session = await signIn({ token: 'admin-secret' });
      for (const Origin of ['https://elsewhere.test', 'http://127.0.0.1:1', 'null']) {
        expect(await statusOf('POST /api/v1/session', { Origin }, { token: 'admin-secret' })).toBe(
          403,
        );
        expect(await statusOf('POST /api/v1/clean-up', { ...session, Origin })).toBe(403);
      }
      const proxied = await send(
        'POST /api/v1/session',
        { Origin: 'https://forewarn.test' },
        { token: 'admin-secret' },
      );
      expect(proxied.headers['set-cookie'][0]).toMatch(/HttpOnly; Secure; SameSite=Strict/);
    });

    test.each([
      ['localhost:7470', 200],
      ['[::1]:7470', 200],
      ['Forewarn.test', 200],
      ['rebound.test', 403],
      ['localhost.rebound.test', 403],
    ])(
      'under the name %s the console answers %i, and a token always works',
      async (Host, status) => {
        expect(await statusOf('GET /sweeps', { Host })).toBe(status);
        expect(await statusOf('POST /api/v1/session', { Host }, { token: 'admin-secret' })).toBe(
          status === 200 ? 201 : 403,
        );
        expect(await statusOf('GET /metrics', { Host })).toBe(status === 200 ? 200 : 401);
        for (const line of ['GET /api/v1/models', 'GET /metrics'])
          expect(await statusOf(line, { Host, Authorization: 'Bearer reader-secret' })).toBe(200);
      },
    );

    test('each page has a policy with a nonce of its own, and other paths stay errors', async () => {
      const [first, second] = [await send('GET /'), await send('GET /')];
      const [, nonce] = /'nonce-(.+?)'/.exec(first.headers['content-security-policy']);
      expect([first.text.includes(nonce), second.text.includes(nonce)]).toEqual([true, false]);
      for (const path of ['/assets/none.js', '/api/v2/models', '/v1/metrics'])
        expect(await statusOf(`GET ${path}`, {})).toBe(404);
      expect((await send('GET /models', { Authorization: 'Bearer admin-secret' })).text).toContain(
        '/api/v1',
      );
    });
  });
}
