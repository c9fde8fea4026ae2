// A browser sends a cookie to every port of its host, so other local servers get to see this one.
// Alone it is therefore worth nothing: each call, even a read, must add the other half of the
// secret, which only the console's own origin holds. That is the guard against CSRF as well.
import { CSRF_HEADER } from '@forewarn/contracts';
import { SESSION_LIFETIME_MS } from '@forewarn/store';
import { parseCookie } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';

/** With the port in it, two servers on one host do not sign each other's users out. */
const cookieName = (request: Request): string =>
  `forewarn_session${/:\d+$/.exec(request.get('Host') ?? '')?.[0].replace(':', '_') ?? ''}`;

const cookieOptions = (request: Request): CookieOptions => ({
  httpOnly: true,
  sameSite: 'strict',
  path: '/api/v1',
  secure: request.get('Origin')?.startsWith('https:'),
});

export const joinSecret = (cookie: string, csrfToken: string): string => `${cookie} ${csrfToken}`;

export function sessionSecret(request: Request): string | undefined {
  const cookie = parseCookie(request.get('Cookie') ?? '')[cookieName(request)];
  const csrfToken = request.get(CSRF_HEADER);
  return cookie && csrfToken ? joinSecret(cookie, csrfToken) : undefined;
}

export function setSessionCookie(request: Request, response: Response, cookie: string): void {
  const options = { ...cookieOptions(request), maxAge: SESSION_LIFETIME_MS };
  response.cookie(cookieName(request), cookie, options);
}

export function clearSessionCookie(request: Request, response: Response): void {
  response.clearCookie(cookieName(request), cookieOptions(request));
}
