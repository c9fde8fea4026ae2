import { parseTimes } from '@forewarn/telemetry';
import { duration } from './option-values.ts';

/** A time, or a duration such as `3d` for that long ago. */
export function givenSeconds(flag: string, text: string | undefined): number | undefined {
  if (!text?.trim()) return undefined;
  const nowSeconds = Math.floor(Date.now() / 1000);
  if (text === 'now') return nowSeconds;
  const [, ago] = /^(?:now-|-)?(\d+[smhd])$/.exec(text) ?? [];
  return ago ? nowSeconds - duration(flag, ago, 0) : parseTimes([text], () => flag)[0];
}
