import { ConflictError } from '@forewarn/contracts';
import { PrismaPg } from '@prisma/adapter-pg';
import { Prisma, PrismaClient } from '../generated/client.ts';
import { connectionConfig, namedSchema } from './connection.ts';

export { Prisma };
export type * as Row from '../generated/client.ts';

export type Database = PrismaClient;

/**
 * What queries run on: the database, or one transaction of it. The embedded database runs one
 * transaction at a time, so code inside one must not wait for the queue or another connection.
 */
export type Queries = Prisma.TransactionClient;

export function connectDatabase(url: string): Database {
  const config = connectionConfig(url);
  const adapter = new PrismaPg({ ...config, max: 5 }, { schema: namedSchema(config) });
  return new PrismaClient({ adapter, transactionOptions: { maxWait: 30_000, timeout: 30_000 } });
}

/** Postgres's restrict_violation and foreign_key_violation. Which one it raises depends on its version. */
const STILL_REFERRED_TO = ['23001', '23503'];

/** A handler for a failed delete, that turns a foreign key's veto into a refusal with `message`. */
export function refuseIfReferredTo(message: string): (error: unknown) => never {
  return (error) => {
    const { meta } = error as {
      meta?: { driverAdapterError?: { cause: { originalCode: string } } };
    };
    const code = meta?.driverAdapterError?.cause.originalCode ?? '';
    throw STILL_REFERRED_TO.includes(code) ? new ConflictError(message) : error;
  };
}
