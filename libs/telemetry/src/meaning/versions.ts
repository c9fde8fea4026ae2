// What a series' labels say of the code that it describes, as hashes, so that a change can be noticed.
import { hashOf } from '../hash.ts';
import { templateOfPod, withoutPodSuffix } from '../pod-names.ts';

/** One thing that a release changes, such as a container's image, and its present value. */
export type Version = readonly [subject: number, value: number];

/** As `fieldKey` spells them. */
const VERSION_KEYS = ['serviceversion', 'appkubernetesioversion', 'appversion'];
const PROCESS_KEYS = ['k8spodname', 'pod', 'serviceinstanceid', 'instance', 'exportedinstance'];

export interface VersionSource {
  service: string;
  metric: string;
  /** Its name in the table. */
  exporter: string | undefined;
  /** Labels that have a value, as `fieldKey` spells them. */
  fields: Map<string, string>;
  pod: string | undefined;
}

/** A scraped series has the pod of whatever exports it, which may be a Collector or a proxy. */
function ownPod({ service, fields, pod }: VersionSource): string | undefined {
  if (!pod) return service;
  const isOwn = fields.has('k8spodname') || pod.includes(withoutPodSuffix(service.toLowerCase()));
  return isOwn ? pod : undefined;
}

export function versionsOf(source: VersionSource): Version[] {
  const { metric, exporter, fields } = source;
  const versions: Version[] = [];
  function add(subject: string, value: string | undefined): void {
    if (value && value !== 'unknown') versions.push([hashOf(subject, 0), hashOf(value, 0)]);
  }
  const pod = ownPod(source);
  add('pod template', pod && templateOfPod(pod));
  for (const key of VERSION_KEYS) add(key, fields.get(key));
  if (exporter === 'istio') add('istio', fields.get('destinationversion'));
  // On other metrics, a `version` is as likely that of an API or a protocol.
  if (/build[_.]info$/.test(metric)) add(metric, fields.get('version'));
  const container = fields.get('container') ?? fields.get('k8scontainername');
  if (container && pod) {
    if (exporter === 'cadvisor') add(`image/${container}`, fields.get('image'));
    add(`tag/${container}`, fields.get('containerimagetag'));
    // A container that restarts in its pod gets another cgroup.
    if (exporter === 'cadvisor') add(`cgroup/${pod}/${container}`, fields.get('id'));
  }
  return versions;
}

/** Whether a series is known to be of one process, so that its counters start again only with that. */
export const isOfOneProcess = ({ exporter, fields }: VersionSource): boolean =>
  exporter === 'application' && PROCESS_KEYS.some((key) => fields.has(key));
