/** A time in any spelling that files may have, as the API takes it. */
export async function givenTime(
  flag: string,
  text: string | undefined,
): Promise<string | undefined> {
  if (!text?.trim()) return undefined;
  if (text === 'now') return new Date().toISOString();
  const { formatTime, parseTimes } = await import('@forewarn/telemetry');
  const [seconds] = parseTimes([text], () => flag);
  return Number.isNaN(seconds) ? text : formatTime(seconds!);
}
