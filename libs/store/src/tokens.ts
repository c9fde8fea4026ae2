import { createHash, randomBytes } from 'node:crypto';
import {
  ConflictError,
  NotFoundError,
  type Caller,
  type NewToken,
  type Page,
  type PageQuery,
  type Token,
} from '@forewarn/contracts';
import type { Queries, Row } from './database.ts';
import { findPage } from './paging.ts';

export type KnownToken = Row.Token;

/** The token that a server saves each time it starts. */
export const SERVER_TOKEN: Caller = { name: 'admin', scopes: ['admin'] };

/** Tokens are long and random, so a fast unsalted hash is enough, and can be looked up. */
export const hashSecret = (secret: string): string =>
  createHash('sha256').update(secret).digest('hex');

const toToken = ({ name, scopes, createdAt, revokedAt }: Row.Token): Token => ({
  name,
  scopes,
  createdAt: createdAt.toISOString(),
  revokedAt: revokedAt?.toISOString() ?? null,
});

export function generateToken(): string {
  return `fw_${randomBytes(32).toString('base64url')}`;
}

/** Stores the hash of `token`. An earlier token of the same name stops working. */
export async function saveToken(
  db: Queries,
  { name, scopes }: Caller,
  token: string,
): Promise<KnownToken> {
  const values = { scopes, sha256: hashSecret(token) };
  return db.token.upsert({ where: { name }, create: { name, ...values }, update: values });
}

/** A name is never given out twice, so that it means one token wherever the history has it. */
export async function createToken(db: Queries, { name, scopes }: Caller): Promise<NewToken> {
  const token = generateToken();
  const [row] = await db.token.createManyAndReturn({
    data: { name, scopes: [...new Set(scopes)], sha256: hashSecret(token) },
    skipDuplicates: true,
  });
  if (row) return { ...toToken(row), token };
  throw new ConflictError(`there is, or was, a token named "${name}". Choose another name.`);
}

export async function revokeToken(db: Queries, name: string): Promise<void> {
  if (name === SERVER_TOKEN.name)
    throw new ConflictError(
      `"${name}" is the server's own token. To replace it, restart with another FOREWARN_TOKEN.`,
    );
  if (!(await db.token.count({ where: { name } })))
    throw new NotFoundError(`there is no token "${name}". See "forewarn token list".`);
  await db.token.updateMany({ where: { name, revokedAt: null }, data: { revokedAt: new Date() } });
}

export function listTokens(db: Queries, query: PageQuery): Promise<Page<Token>> {
  return findPage('seq', query, (page) => db.token.findMany(page), toToken);
}

export function findToken(db: Queries, token: string): Promise<KnownToken | null> {
  return db.token.findUnique({ where: { sha256: hashSecret(token) } });
}
