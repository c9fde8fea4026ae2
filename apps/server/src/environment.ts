import { parseInput } from '@forewarn/contracts';
import { z } from 'zod';

/** Set to nothing is the same as not set. */
const variable = <T extends z.ZodType>(schema: T): z.ZodPreprocess<z.ZodOptional<T>> =>
  z.preprocess((value) => value || undefined, schema.optional());

const token = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, 'use only printable ASCII, with no spaces');

const clientSchema = z.object({
  FOREWARN_URL: variable(z.url({ protocol: /^https?$/, error: 'expected http://HOST:PORT' })),
  FOREWARN_TOKEN: variable(token),
  FOREWARN_DATA_DIR: variable(z.string()),
});

const serverSchema = z.object({
  DATABASE_URL: variable(z.string().regex(/^postgres(ql)?:\/\//, 'expected postgresql://...')),
  REDIS_URL: variable(z.string().regex(/^rediss?:\/\//, 'expected redis://...')),
  FOREWARN_ARTIFACTS: variable(
    z
      .string()
      .regex(
        /^(s3:\/\/[\w.-]+(\/[^?#]*)?$|(?!\w+:\/\/))/,
        'expected a folder, or s3://BUCKET/PREFIX',
      ),
  ),
  FOREWARN_PUBLIC_URL: variable(
    z
      .url({ protocol: /^https?$/, error: 'expected https://HOST' })
      .transform((url) => new URL(url).href.replace(/\/+$/, '')),
  ),
  FOREWARN_RATE_LIMIT: variable(z.coerce.number().int().min(1)),
  FOREWARN_TOKEN: variable(
    token.min(16, 'use at least 16 characters, or unset it to have one made'),
  ),
  FOREWARN_LOG_LEVEL: variable(z.enum(['silent', 'error', 'warn', 'info'])),
});

export function clientEnvironment(): z.output<typeof clientSchema> {
  return parseInput(clientSchema, process.env, 'environment');
}

export type ServerEnvironment = z.output<typeof serverSchema>;

export function serverEnvironment(): ServerEnvironment {
  return parseInput(serverSchema, process.env, 'environment');
}
