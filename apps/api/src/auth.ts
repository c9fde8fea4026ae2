import { CSRF_HEADER, mayUse, type Scope } from '@forewarn/contracts';
import { findSession, findToken, type KnownToken } from '@forewarn/store';
import type { Request } from 'express';
import { requireOwnSite } from './hosts.ts';
import { HttpError } from './problems.ts';
import type { Services } from './route.ts';
import { sessionSecret } from './session-cookie.ts';

const bearerOf = (authorization: string = ''): string | undefined =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1];

/** Throws unless the token is in force, and has `scope` or is an admin's. */
export function requireScope(token: KnownToken, scope: Scope): KnownToken {
  if (token.revokedAt)
    throw new HttpError(
      401,
      `token "${token.name}" was revoked at ${token.revokedAt.toISOString()}. ` +
        'An admin can make a new one with "forewarn token create".',
    );
  if (!mayUse(token, scope))
    throw new HttpError(
      403,
      `token "${token.name}" lacks the scope "${scope}". Use one that has it.`,
    );
  return token;
}

/** The token that a request bears, or that its console session stands for. */
export async function authorise(
  { db, publicUrl }: Pick<Services, 'db' | 'publicUrl'>,
  request: Request,
  scope: Scope,
): Promise<KnownToken> {
  const authorization = request.get('Authorization');
  if (bearerOf(authorization) || request.get(CSRF_HEADER) === undefined)
    return authoriseBearer(db, authorization, scope);
  requireOwnSite(request, publicUrl);
  const secret = sessionSecret(request);
  const token = secret && (await findSession(db, secret));
  if (!token) throw new HttpError(401, 'the session has ended. Sign in again.');
  return requireScope(token, scope);
}

/** The token in an Authorization header. */
export async function authoriseBearer(
  db: Services['db'],
  authorization: string | undefined,
  scope: Scope,
): Promise<KnownToken> {
  const bearer = bearerOf(authorization);
  const token = bearer && (await findToken(db, bearer));
  if (!token)
    throw new HttpError(
      401,
      `${bearer ? 'this server does not know the token' : 'no token was sent'}. Set FOREWARN_TOKEN, ` +
        'or send "Authorization: Bearer TOKEN", with ' +
        (scope === 'ingest'
          ? 'a token from "forewarn token create NAME --scope ingest".'
          : 'the file "token" in the server\'s data folder.'),
    );
  return requireScope(token, scope);
}
