import { InputError } from '@forewarn/contracts';
import { formatTime, type Recording } from '@forewarn/telemetry';

/** Time zones differ by multiples of this, nearly all of them, and by no more than a day or so. */
const ZONE_SECONDS = { step: 1800, least: 3600, most: 26 * 3600 };
/** An incident this near its recording was more likely missed by the export than moved by a zone. */
const NEAR_SECONDS = 1800;

/** Refuses an incident outside its recording. Time zones are named only if one could be the cause. */
export function requireWithin(
  name: string,
  { times, stepSeconds }: Recording,
  seconds: number,
  origin: string,
): void {
  const [first, last] = [times[0]!, times.at(-1)!];
  if (seconds >= first && seconds <= last + stepSeconds) return;
  const distance = Math.max(first - seconds, seconds - last);
  const { step, least, most } = ZONE_SECONDS;
  const shift = Math.max(least, Math.ceil(distance / step) * step);
  const zoneFits = distance > NEAR_SECONDS && shift <= Math.min(most, distance + last - first);
  const gap = `${Math.round(distance)} s`;
  const cause = zoneFits
    ? 'Check the time zones: a time without one is read as UTC.'
    : seconds > last
      ? `The telemetry ends ${gap} before the incident. If its files are cut short, export them again; otherwise correct the time.`
      : `The telemetry begins ${gap} after the incident. Export it from earlier, or correct the time.`;
  throw new InputError(
    `${origin}: ${formatTime(seconds)} is outside case "${name}", which runs from ${formatTime(first)} to ${formatTime(last)}. ${cause}`,
  );
}
