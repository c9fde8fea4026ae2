/** A service's database connections. A request that finds none free waits for one, briefly. */
export class Pool {
  static readonly SIZE = 24;
  static readonly WAIT_MS = 500;
  readonly #waiting = new Set<() => void>();
  used = 0;

  /** Whether a connection was had in time. */
  async acquire(): Promise<boolean> {
    if (this.used < Pool.SIZE) {
      this.used++;
      return true;
    }
    return new Promise((resolve) => {
      const take = (): void => resolve(true);
      this.#waiting.add(take);
      setTimeout(() => this.#waiting.delete(take) && resolve(false), Pool.WAIT_MS);
    });
  }

  release(): void {
    const [next] = this.#waiting;
    if (!next) return void this.used--;
    this.#waiting.delete(next);
    next();
  }
}
