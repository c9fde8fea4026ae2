import { serviceNamer, servicesOf, type Mapping, type Recording } from '@forewarn/telemetry';

/** Returns a function from a user's name for a service to the one it has in `recordings`. */
export function namerFor(mapping: Mapping, recordings: Recording[]): (name: string) => string {
  const known = servicesOf(recordings.flatMap((recording) => recording.series));
  const nameOf = serviceNamer({ mapping, ignoreServices: [] }, known, () => {});
  return (name) => nameOf(name) ?? name;
}
