// Turns a one-time link or a token into a console session, and ends it. Only the console calls these.
import { parseInput, signInRequestSchema, type SignInReply } from '@forewarn/contracts';
import {
  endSession,
  findToken,
  generateToken,
  LINK_LIFETIME_MS,
  redeemSignInCode,
  startSession,
} from '@forewarn/store';
import express, { Router } from 'express';
import { requireScope } from './auth.ts';
import { requireOwnSite } from './hosts.ts';
import { HttpError } from './problems.ts';
import type { Services } from './route.ts';
import {
  clearSessionCookie,
  joinSecret,
  sessionSecret,
  setSessionCookie,
} from './session-cookie.ts';

export function signInRouter({ db, publicUrl }: Services): Router {
  return Router()
    .post('/session', express.json({ limit: '16kb' }), async (request, response) => {
      requireOwnSite(request, publicUrl);
      const given = parseInput(signInRequestSchema, request.body, 'body');
      const token = await ('code' in given
        ? redeemSignInCode(db, given.code)
        : findToken(db, given.token));
      if (!token)
        throw new HttpError(
          401,
          'code' in given
            ? `this link has been used, or is over ${LINK_LIFETIME_MS / 60_000} minutes old.`
            : 'this server does not know the token.',
        );
      const { name, scopes } = requireScope(token, 'read');
      const [cookie, csrfToken] = [generateToken(), generateToken()];
      await startSession(db, joinSecret(cookie, csrfToken), token);
      setSessionCookie(request, response, cookie);
      response.status(201).json({ name, scopes, csrfToken } satisfies SignInReply);
    })
    .delete('/session', async (request, response) => {
      requireOwnSite(request, publicUrl);
      const secret = sessionSecret(request);
      if (secret) await endSession(db, secret);
      clearSessionCookie(request, response);
      response.status(204).end();
    });
}
