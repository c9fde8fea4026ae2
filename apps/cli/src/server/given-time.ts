/** A time in any spelling that files may have, as the API takes it. */
export async function givenTime(
  flag: string,
  text: string | undefined,
): Promise<string | undefined> {
  if (!text?.trim()) return undefined;
  const { formatTime } = await import('@forewarn/telemetry');
  const seconds = (await import('../given-seconds.ts')).givenSeconds(flag, text);
  return Number.isNaN(seconds) ? text : formatTime(seconds!);
}
