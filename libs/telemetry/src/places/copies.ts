// Tells the places of one name apart. Those that agree wherever both say anything are one service.
import { sort } from 'd3-array';
import { PLACE_PARTS, placeFrom, type Place, type PlacePart } from './place.ts';

const word = (pattern: string): RegExp => new RegExp(`(^|-)(${pattern})\\d*($|-)`);

/** The words that mark a place as not production, each under its usual spelling. */
const STAGES = Object.entries({
  preprod: 'pre-?prod(uction)?',
  nonprod: 'non-?prod(uction)?',
  staging: 'staging|stage|stg',
  dev: 'dev|devel|development',
  test: 'test|testing|loadtest|perf',
  qa: 'qa',
  uat: 'uat',
  preview: 'preview|review|pr',
  sandbox: 'sandbox',
}).map(([stage, pattern]) => ({ stage, pattern: word(pattern) }));
const PRODUCTION = word('prod|production|prd');

const stageOf = (name: string): string | undefined =>
  STAGES.find(({ pattern }) => pattern.test(name))?.stage;

/** Whether a namespace, environment or cluster is named as one that is not production. */
export const isNonProduction = (name: string): boolean => stageOf(name) !== undefined;

const valuesOf = (place: Place): string[] => Object.values(place).filter(Boolean);

export const mayBeProduction = (place: Place): boolean => !valuesOf(place).some(isNonProduction);

export const isNamedProduction = (place: Place): boolean =>
  valuesOf(place).some((value) => PRODUCTION.test(value));

const environmentOf = (name: string): string =>
  PRODUCTION.test(name) && !isNonProduction(name) ? 'production' : name;

/** The clusters of one stage hold replicas, between which load may move with no harm. */
export const clusterGroupOf = (name: string): string => name && (stageOf(name) ?? 'main');

const compared = (place: Place): Place => ({
  ...place,
  scrape: place.workload ? '' : place.scrape,
  environment: environmentOf(place.environment),
  env: environmentOf(place.env),
  cluster: clusterGroupOf(place.cluster),
});

const NAMESPACES: PlacePart[] = ['workload', 'scrape', 'service'];
const ENVIRONMENTS: PlacePart[] = ['environment', 'env', 'cluster'];

/**
 * From a name's places, oldest first, to what a place adds to the name. That is nothing for the
 * oldest that may be production, for those that agree with it, and for values that none of them has.
 */
export function suffixesAmong(places: Place[]): (place: Place) => string {
  const all = places.map(compared);
  const known = new Map(PLACE_PARTS.map((part) => [part, new Set(all.map((p) => p[part]))]));
  /** The environment `staging` is the namespace `staging`, where there is one. */
  const completed = (place: Place): Place =>
    placeFrom((part) =>
      (place[part] ? [place[part]] : valuesOf(place)).find((value) => known.get(part)!.has(value)),
    );
  const ranked = sort(all.map(completed), (place) => !mayBeProduction(place));

  let home = placeFrom(() => '');
  const differing = (place: Place, parts: PlacePart[]): string | undefined =>
    parts
      .map((part) => home[part] !== '' && home[part] !== place[part] && place[part])
      .find(Boolean) || undefined;
  function join(some: Place[]): void {
    for (const place of some)
      if (!differing(place, PLACE_PARTS)) home = placeFrom((part) => home[part] || place[part]);
  }
  join(ranked.filter(mayBeProduction));
  // Once production has a test copy, a test place that shares nothing with it is not taken for it.
  const hasTestCopy = ranked.some((place) =>
    PLACE_PARTS.some((part) => isNonProduction(differing(place, [part]) ?? '')),
  );
  if (!hasTestCopy) join(ranked);

  return (given) => {
    const place = completed(compared(given));
    const namespace = differing(place, NAMESPACES);
    if (namespace && isNonProduction(namespace)) return `.${namespace}`;
    const isApart = PLACE_PARTS.every((part) => !place[part] || place[part] !== home[part]);
    const stage = hasTestCopy && isApart ? valuesOf(place).find(isNonProduction) : undefined;
    const parts = new Set([namespace, differing(place, ENVIRONMENTS) ?? stage]);
    return [...parts].map((part) => (part ? `.${part}` : '')).join('');
  };
}
