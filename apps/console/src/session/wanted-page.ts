// The page that was asked for while signed out. A sign-in link opens in a tab of its own, so this is in storage.
import { z } from 'zod';

const KEY = 'forewarn-wanted-page';
/** As long as a sign-in link lasts. */
const KEEP_MS = 1_800_000;

const wantedSchema = z.object({ path: z.string().regex(/^\/(?![/\\])/), untilMs: z.number() });

export const keepWantedPage = (path: string): void =>
  localStorage.setItem(KEY, JSON.stringify({ path, untilMs: Date.now() + KEEP_MS }));

/** Home, if none was asked for lately. */
export function takeWantedPage(): string {
  const wanted = wantedSchema.safeParse(JSON.parse(localStorage.getItem(KEY) ?? 'null')).data;
  localStorage.removeItem(KEY);
  return wanted && wanted.untilMs > Date.now() ? wanted.path : '/';
}
