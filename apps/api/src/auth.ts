import { findToken, type Queries, type Scope } from '@forewarn/store';
import type { Request } from 'express';
import { HttpError } from './problems.ts';

/** Returns the name of the request's token, if that has `scope` or is an admin's. */
export async function authorise(db: Queries, request: Request, scope: Scope): Promise<string> {
  const token = /^Bearer +(\S+)$/i.exec(request.get('Authorization') ?? '')?.[1];
  const caller = token && (await findToken(db, token));
  if (!caller)
    throw new HttpError(
      401,
      `${token ? 'this server does not know the token' : 'no token was sent'}. Set FOREWARN_TOKEN, ` +
        'or send "Authorization: Bearer TOKEN", with ' +
        (scope === 'ingest'
          ? 'a token from "forewarn token create NAME --scope ingest".'
          : 'the file "token" in the server\'s data folder.'),
    );
  if (caller.revokedAt)
    throw new HttpError(
      401,
      `token "${caller.name}" was revoked at ${caller.revokedAt.toISOString()}. ` +
        'An admin can make a new one with "forewarn token create".',
    );
  if (!caller.scopes.includes(scope) && !caller.scopes.includes('admin'))
    throw new HttpError(
      403,
      `token "${caller.name}" lacks the scope "${scope}". Use one that has it.`,
    );
  return caller.name;
}
