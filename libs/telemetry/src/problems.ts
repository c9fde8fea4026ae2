import { InputError } from '@forewarn/contracts';

const MAX_LISTED = 100;

/** Gathers what is wrong with several files, so that one refusal names it all, a line for each. */
export class Problems {
  private readonly lines = new Set<string>();

  get isEmpty(): boolean {
    return this.lines.size === 0;
  }

  add(message: string): void {
    for (const line of message.split('\n')) this.lines.add(line);
  }

  /** What `work` gives, or undefined if it refuses its input. */
  async attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add(error.message);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.isEmpty) return;
    const listed = [...this.lines].slice(0, MAX_LISTED);
    if (this.lines.size > MAX_LISTED) listed.push('There are more. Put these right to see them.');
    throw new InputError(listed.join('\n'));
  }
}
