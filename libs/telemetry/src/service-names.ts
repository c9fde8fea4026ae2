import { stripVTControlCharacters } from 'node:util';
import { InputError } from '@forewarn/contracts';
import { group } from 'd3-array';
import { lookUp, type Mapping } from './mapping.ts';
import { withoutPodSuffix, workloadOf } from './pod-names.ts';
import type { Labels } from './records.ts';

const MAX_NAMES = 100_000;
const MAX_NAME_CHARACTERS = 253;
const MAX_CACHED_KEYS = 1000;

/** Labels, attributes and columns that name a service, best first, as `fieldKey` spells them. */
export const SERVICE_FIELDS = [
  'destinationworkload',
  'servicename',
  // Beside it, a scrape's `service`, `pod` and `job` are a Collector's or a gateway's.
  'exportedjob',
  'service',
  'app',
  'application',
  'appkubernetesioname',
  'deployment',
  'k8sdeploymentname',
  'k8sstatefulsetname',
  'k8sdaemonsetname',
  'k8scronjobname',
  'podname',
  'pod',
  'k8spodname',
  'kubernetespodname',
  'containername',
  'container',
  'job',
];

/** `service.name`, `Service Name` and `serviceName` are one field. */
export const fieldKey = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

export const isPodField = (name: string): boolean => /pod(name)?$/.test(fieldKey(name));

/** Every point of a live stream is looked up, and its labels have the same few names. */
const keyCache = new Map<string, string>();

export function cachedFieldKey(name: string): string {
  let key = keyCache.get(name);
  if (key !== undefined) return key;
  key = fieldKey(name);
  if (keyCache.size < MAX_CACHED_KEYS && name.length <= MAX_NAME_CHARACTERS)
    keyCache.set(name, key);
  return key;
}

/** The service that a series or a resource belongs to; empty if no label says. */
export function serviceOfLabels(labels: Labels, preferred: string[] = []): string {
  const fields = preferred.length
    ? [...preferred.map(fieldKey), ...SERVICE_FIELDS]
    : SERVICE_FIELDS;
  let [best, key, value] = [Infinity, '', ''];
  for (const name in labels) {
    const text = labels[name];
    const place = fields.indexOf(cachedFieldKey(name));
    // To Micrometer's gRPC metrics, `service` is the interface that was called.
    if (place < 0 || !text || (name === 'service' && labels.methodType)) continue;
    // What an OpenTelemetry SDK calls a service that was given no name.
    const rank = text.startsWith('unknown_service') ? fields.length : place;
    if (rank <= best) [best, key, value] = [rank, fields[place]!, text];
  }
  return workloadOf(key, value);
}

/** Comes before each part of the place that a name may carry. */
export const PLACE_MARK = '\x1f';

export function withoutPlace(name: string): string {
  const end = name.indexOf(PLACE_MARK);
  return end < 0 ? name : name.slice(0, end);
}

/** Undefined for a service that is left out. */
export type NameOf = (name: string) => string | undefined;

/** The first few names for a message, and how many more there are. */
export const listSome = (names: string[], shown: number = 12): string =>
  names.slice(0, shown).join(', ') +
  (names.length > shown ? ` and ${names.length - shown} more` : '');

export interface Naming {
  mapping: Mapping;
  ignoreServices: string[];
}

const stemOf = (service: string): string => fieldKey(service).replace(/(?<=.)(service|svc)$/, '');

/**
 * Gives a source's name for a service its plain name, whatever its place. A name
 * that differs from just one of `known` only in punctuation or a final "service" is that one.
 */
export function serviceNamer(
  { mapping, ignoreServices }: Naming,
  known: string[],
  note: (text: string) => void,
): NameOf {
  const byStem = group(new Set(known), stemOf);
  const named = new Map<string, string | null>();

  function settle(name: string): string | null {
    const spelled = stripVTControlCharacters(withoutPlace(name).slice(0, MAX_NAME_CHARACTERS))
      .normalize('NFKC')
      .replace(/[\p{Cc}\p{Cs}]|\.\s*$/gu, '')
      .trim()
      .toLowerCase();
    const plain = withoutPodSuffix(spelled);
    const alias = lookUp(mapping.aliases, spelled) ?? lookUp(mapping.aliases, plain);
    const alike = byStem.get(stemOf(plain));
    const service = alias ?? (alike?.length === 1 ? alike[0]! : plain);
    if (!alias && service !== plain) note(`"${plain}" is taken to be "${service}"`);
    if (!service) note('records that name no service skipped');
    else if (ignoreServices.includes(service))
      note(`"${service}" skipped: it is in features.ignoreServices`);
    else return service;
    return null;
  }

  return (name) => {
    let service = named.get(name);
    if (service === undefined) {
      if (named.size === MAX_NAMES)
        throw new InputError(
          `There are more than ${MAX_NAMES} service names, such as "${withoutPlace(name).slice(0, 40)}". Name the service column in dataset.yaml.`,
        );
      named.set(name, (service = settle(name)));
    }
    return service ?? undefined;
  };
}
