// How Kubernetes names what a workload makes. The patterns suit both JavaScript and PromQL's RE2.

/** Kubernetes makes suffixes without vowels, so they are not mistaken for words. */
const G = '[bcdfghjklmnpqrstvwxz2456789]';
const HASH = `-${G}{6,10}`;
/** A CronJob's run is named for its minute since 1970, or in old versions its second. */
const RUN = '-\\d{8,10}';
/** What is left of either, in a name that `MARK_CUT` has marked. */
const CUT = `(?:-${G}{1,10}|-\\d{1,10})?-?~`;

/** A pattern for a whole name, and what to put in its place. */
export type Rewrite = readonly [pattern: string, replacement: string];

/** A pod's name holds 63 characters, so the part before its five random ones is cut at 58. */
const MARK_CUT: Rewrite = [`(.{58})${G}{5}`, '$1~'];
const without = (...suffixes: string[]): Rewrite => [`(.+?)(?:${suffixes.join('|')})`, '$1'];

/** Those of a Deployment and of a CronJob, which no service's name ends in. */
const TELLING = [CUT, `${HASH}-${G}{5}`, `${RUN}(?:(?:-\\d{1,5})?-${G}{5})?`];
const ANY_NAME = [MARK_CUT, without(...TELLING)];
/** A DaemonSet's or StatefulSet's suffix could end a service's name too, so only a pod's loses it. */
const POD = [MARK_CUT, without(...TELLING, `-${G}{5}`, '-\\d{1,4}')];

/** How the value of a label becomes the name of a workload. `key` is as `fieldKey` spells it. */
export function rewritesFor(key: string): Rewrite[] {
  if (/pod(name)?$/.test(key)) return POD;
  if (key === 'replicaset') return [without(HASH)];
  if (key === 'jobname') return [without(RUN)];
  // OpenTelemetry's services reach Prometheus as the job `namespace/name`.
  return /^(exported)?job$/.test(key) ? [['.*/(.+)', '$1']] : [];
}

const compiled = new Map<string, RegExp>();

function rewrite(name: string, rewrites: Rewrite[]): string {
  return rewrites.reduce((text, [pattern, replacement]) => {
    if (!compiled.has(pattern)) compiled.set(pattern, new RegExp(`^${pattern}$`));
    return text.replace(compiled.get(pattern)!, replacement);
  }, name);
}

export function workloadOf(key: string, value: string): string {
  const rewrites = rewritesFor(key);
  return rewrites.length > 0 ? rewrite(value.trim().toLowerCase(), rewrites) : value;
}

export const serviceOfPod = (pod: string): string => workloadOf('pod', pod);

/** For a name that may be a pod's or a service's. */
export const withoutPodSuffix = (name: string): string => rewrite(name, ANY_NAME);

const TEMPLATE = new RegExp(`^(.+${HASH})-${G}{5}$|^(?=.{63}$)(.+-${G}{1,10})${G}{5}$`);

/** What the pods of one revision of a Deployment have in common. Undefined for any other name. */
export function templateOfPod(pod: string): string | undefined {
  const [, whole, cut] = TEMPLATE.exec(pod) ?? [];
  const template = whole ?? cut;
  // A CronJob's runs differ in the same place.
  return template && !/-\d+$/.test(template) ? template : undefined;
}
