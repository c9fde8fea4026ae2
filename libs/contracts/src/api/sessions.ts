import { z } from 'zod';
import { nameSchema, timeSchema } from './names.ts';
import { SCOPES } from './operations.ts';

export const CSRF_HEADER = 'X-CSRF-Token';

export const signInLinkSchema = z.object({
  url: z.string().describe('Signs one browser in to the console, as the token that asked.'),
  expiresAt: timeSchema,
});
export type SignInLink = z.output<typeof signInLinkSchema>;

export const signInRequestSchema = z.union(
  [z.strictObject({ code: z.string() }), z.strictObject({ token: z.string().trim() })],
  'give the "code" of a sign-in link, or a "token"',
);
export type SignInRequest = z.output<typeof signInRequestSchema>;

export const callerSchema = z.object({ name: nameSchema, scopes: z.array(z.enum(SCOPES)) });
export type Caller = z.output<typeof callerSchema>;

/** A session's secret has two halves: its cookie, and this. */
export const signInReplySchema = callerSchema.extend({ csrfToken: z.string() });
export type SignInReply = z.output<typeof signInReplySchema>;

export const mayUse = ({ scopes }: Caller, scope: Caller['scopes'][number]): boolean =>
  scopes.includes(scope) || scopes.includes('admin');
