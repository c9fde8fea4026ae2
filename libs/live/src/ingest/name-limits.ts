import { TooLargeError } from '@forewarn/contracts';

export const NAME_LIMITS = { services: 2000, metrics: 2000, series: 250_000 };
/** A name that is not used for between one and two of these gives up its place. */
const GENERATION_MS = 600_000;

type Kind = keyof typeof NAME_LIMITS;
type Name = string | number;

const byKind = <T>(make: () => T): Record<Kind, T> => ({
  services: make(),
  metrics: make(),
  series: make(),
});

/** The names in use on one monitor. Once it is full, new ones are refused and known ones go on. */
export class NameLimits {
  readonly #used = byKind(() => new Map<Name, number>());
  /** Those that the request under way has brought, admitted or not. */
  #brought = byKind(() => new Set<Name>());
  #generation = 0;

  /** Forgets the names that have fallen out of use. Returns whether any are left. */
  age(nowMs: number): boolean {
    const generation = Math.floor(nowMs / GENERATION_MS);
    if (generation !== this.#generation)
      for (const names of Object.values(this.#used))
        for (const [name, last] of names) if (last < generation - 1) names.delete(name);
    this.#generation = generation;
    return this.#used.services.size > 0;
  }

  /** Throws at a request that could not fit even an empty monitor. */
  readonly admits = (kind: Kind, name: Name): boolean => {
    const names = this.#used[kind];
    if (!names.has(name)) {
      if (this.#brought[kind].add(name).size > NAME_LIMITS[kind])
        throw new TooLargeError(
          `over ${NAME_LIMITS[kind]} new ${kind} came at once, which is more than a monitor holds. Keep ids out of names and attributes.`,
        );
      if (names.size >= NAME_LIMITS[kind]) return false;
    }
    names.set(name, this.#generation);
    return true;
  };

  /** Runs one request. If that throws, its names take up no room. */
  allOrNone(read: () => void): void {
    try {
      read();
    } catch (error) {
      for (const [kind, names] of Object.entries(this.#brought))
        for (const name of names) this.#used[kind as Kind].delete(name);
      throw error;
    } finally {
      this.#brought = byKind(() => new Set());
    }
  }
}
