// Remembers where each name has been seen, so that a service keeps its name when a copy of it appears.
import { group, groups, sort } from 'd3-array';
import { listSome, withoutPlace, type NameOf } from '../service-names.ts';
import { clusterGroupOf, isNamedProduction, mayBeProduction, suffixesAmong } from './copies.ts';
import { parsePlace, placeTextOf, type Place } from './place.ts';

/** A service that has moved gets its plain name back after this long. */
const MOVED_SECONDS = 86_400;
/** Production keeps its name from a test copy for this long, and nothing is remembered for longer. */
const GONE_SECONDS = 7 * 86_400;
const SHOWN_NAMES = 6;

export interface Sighting {
  service: string;
  /** As in a placed name. */
  place: string;
  heardSeconds: number;
}

const mayServeUsers = ({ place }: Sighting): boolean => mayBeProduction(parsePlace(place));

export class Places {
  readonly #byService: Map<string, Sighting[]>;
  readonly #suffixes = new Map<string, (place: Place) => string>();

  constructor(sightings: Sighting[] = []) {
    this.#byService = group(structuredClone(sightings), ({ service }) => service);
  }

  /** Each service's are oldest first. They restore it. */
  get sightings(): Sighting[] {
    return [...this.#byService.values()].flat();
  }

  /** Takes in the placed names that were heard at a time, and returns what gives each its one name. */
  see(placedNames: Iterable<string>, seconds: number, plainOf: NameOf = withoutPlace): NameOf {
    const fresh = new Map<string, Set<string>>();
    for (const placed of placedNames) {
      const place = placeTextOf(placed);
      const service = place && plainOf(placed);
      if (!service) continue;
      const known = this.#byService.get(service)?.find((each) => each.place === place);
      if (known) known.heardSeconds = seconds;
      else fresh.set(service, (fresh.get(service) ?? new Set()).add(place));
    }
    for (const [service, places] of fresh) {
      const added = sort(places, (text) => !isNamedProduction(parsePlace(text)), String);
      this.#keep(service, [
        ...(this.#byService.get(service) ?? []),
        ...added.map((place) => ({ service, place, heardSeconds: seconds })),
      ]);
    }
    this.#forget(seconds);
    return this.namer(plainOf);
  }

  /** `plainOf` is applied to a copy's name too, so that it can have an alias or be left out. */
  namer(plainOf: NameOf = withoutPlace): NameOf {
    const named = new Map<string, string | undefined>();
    return (placed) => {
      if (named.has(placed)) return named.get(placed);
      const service = plainOf(placed);
      const suffix = service && this.#suffixOf(service, placeTextOf(placed));
      return named.set(placed, suffix ? plainOf(service + suffix) : service).get(placed);
    };
  }

  /** Whether a service has been seen in a namespace. */
  isIn(service: string, namespace: string): boolean {
    const own = this.#byService.get(service) ?? [];
    return own.some(({ place }) => Object.values(parsePlace(place)).includes(namespace));
  }

  /** The names of the services that are copies of another. */
  get copies(): string[] {
    const names = this.sightings.flatMap(({ service, place }) => {
      const suffix = this.#suffixOf(service, place);
      return suffix ? service + suffix : [];
    });
    return sort(new Set(names));
  }

  /** What was told apart and what was added up. `advice` says how to read one environment alone. */
  notes(advice: string): string[] {
    const { copies } = this;
    const clusters = groups(
      this.sightings.map(({ service, place }) => ({
        name: service + this.#suffixOf(service, place),
        cluster: parsePlace(place).cluster,
      })),
      ({ name, cluster }) => `${name} ${clusterGroupOf(cluster)}`,
      ({ cluster }) => cluster,
    ).flatMap(([, own]) => (own.length > 1 ? own.map(([cluster]) => cluster) : []));
    const notes = [
      copies[0] &&
        `some names are in several namespaces or environments, so these are services of their own: ${listSome(copies, SHOWN_NAMES)}. ` +
          'Telemetry that does not say where it is from counts for the plain name',
      clusters[0] &&
        `a name in several of the clusters ${listSome(sort(new Set(clusters)), SHOWN_NAMES)} is one service, with replicas in each`,
    ];
    return notes.flatMap((note) => (note ? `${note}. ${advice}` : []));
  }

  #suffixOf(service: string, place: string): string {
    const own = this.#byService.get(service);
    if (!place || !own?.[1]) return '';
    if (!this.#suffixes.has(service))
      this.#suffixes.set(service, suffixesAmong(own.map((each) => parsePlace(each.place))));
    return this.#suffixes.get(service)!(parsePlace(place));
  }

  #keep(service: string, sightings: Sighting[]): void {
    this.#suffixes.delete(service);
    if (sightings.length > 0) this.#byService.set(service, sightings);
    else this.#byService.delete(service);
  }

  /** An import reads its cases in any order, so time counts both ways. */
  #forget(seconds: number): void {
    const awayOf = ({ heardSeconds }: Sighting): number => Math.abs(seconds - heardSeconds);
    for (const [service, own] of this.#byService) {
      if (own.every((each) => awayOf(each) <= MOVED_SECONDS)) continue;
      const present = own.filter((each) => awayOf(each) <= MOVED_SECONDS);
      const hasMoved = (each: Sighting): boolean =>
        !present.includes(each) && (!mayServeUsers(each) || present.some(mayServeUsers));
      const kept = own.filter((each) => awayOf(each) <= GONE_SECONDS && !hasMoved(each));
      if (kept.length < own.length) this.#keep(service, kept);
    }
  }
}
