import { z } from 'zod';

export const NAME_PATTERN = '[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}';
export const NAME_RULE =
  'use up to 64 letters, digits, ".", "_" or "-", starting with a letter or digit';

/** The name of a dataset or a model. */
export const nameSchema = z.string().regex(new RegExp(`^${NAME_PATTERN}$`), NAME_RULE);

/** The name that stands for the shipped model, wherever a model file or a parent does. */
export const STARTER = 'starter';

/** `name` for a dataset's latest version, or `name@3`. */
export const datasetRefSchema = z
  .string()
  .regex(
    new RegExp(`^${NAME_PATTERN}(@[1-9]\\d{0,8})?$`),
    `${NAME_RULE}, then optionally @VERSION`,
  );

export const versionSchema = z.int32().min(1);
export const sha256Schema = z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 hexadecimal digits');
export const experimentIdSchema = z.uuid('expected an experiment id, which is a UUID');
export const sweepIdSchema = z.uuid('expected a sweep id, which is a UUID');
export const timeSchema = z.iso.datetime();

/** A time that a caller gives, in any zone. */
export const givenTimeSchema = z.iso.datetime({
  offset: true,
  error: 'expected a time such as 2026-03-01T14:30:00Z',
});

/** Free text that Postgres can store. */
export const textSchema = (maxLength: number): z.ZodString =>
  z
    .string()
    .max(maxLength)
    .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

export const httpUrlSchema = textSchema(2000).pipe(
  z.url({ protocol: /^https?$/, error: 'expected http://HOST/... or https://HOST/...' }),
);

export const serviceNameSchema = textSchema(253).trim().toLowerCase().min(1);

/** What people call an experiment or a sweep. It need not be unique. */
export const runNameSchema = textSchema(200).trim().min(1);
