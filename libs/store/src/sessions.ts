// A session stands for one token. It follows that token's hash and not its name, so it ends when
// the token is revoked or replaced.
import { randomBytes } from 'node:crypto';
import type { SignInLink } from '@forewarn/contracts';
import type { Queries } from './database.ts';
import { hashSecret, type KnownToken } from './tokens.ts';

export const LINK_LIFETIME_MS: number = 30 * 60_000;
export const SESSION_LIFETIME_MS: number = 14 * 24 * 3600_000;

async function keep(
  db: Queries,
  secret: string,
  { sha256: tokenSha256 }: KnownToken,
  isLink: boolean,
): Promise<Date> {
  const expiresAt = new Date(Date.now() + (isLink ? LINK_LIFETIME_MS : SESSION_LIFETIME_MS));
  await db.session.deleteMany({ where: { expiresAt: { lt: new Date() } } });
  await db.session.create({ data: { sha256: hashSecret(secret), tokenSha256, isLink, expiresAt } });
  return expiresAt;
}

async function tokenBehind(
  db: Queries,
  secret: string,
  isLink: boolean,
): Promise<KnownToken | null> {
  const session = await db.session.findFirst({
    where: { sha256: hashSecret(secret), isLink, expiresAt: { gt: new Date() } },
  });
  return session && db.token.findUnique({ where: { sha256: session.tokenSha256 } });
}

export async function createSignInLink(
  db: Queries,
  token: KnownToken,
  serverUrl: string,
): Promise<SignInLink> {
  const code = randomBytes(24).toString('base64url');
  const expiresAt = await keep(db, code, token, true);
  // A fragment reaches no server's log, and a chat's link preview does not use it up.
  return { url: `${serverUrl}/sign-in#${code}`, expiresAt: expiresAt.toISOString() };
}

/** Of any number of calls with one code, even at the same moment, one gets its token. */
export async function redeemSignInCode(db: Queries, code: string): Promise<KnownToken | null> {
  const token = await tokenBehind(db, code, true);
  return token && (await endSession(db, code)) ? token : null;
}

export async function startSession(db: Queries, secret: string, token: KnownToken): Promise<void> {
  await keep(db, secret, token, false);
}

export const findSession = (db: Queries, secret: string): Promise<KnownToken | null> =>
  tokenBehind(db, secret, false);

export async function endSession(db: Queries, secret: string): Promise<boolean> {
  const { count } = await db.session.deleteMany({ where: { sha256: hashSecret(secret) } });
  return count > 0;
}
