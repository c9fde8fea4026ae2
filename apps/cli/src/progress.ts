import type { Progress } from '@forewarn/contracts';
import { SingleBar } from 'cli-progress';
import { printable } from './table.ts';

const BAR_STEPS = 1000;
const PLAIN_LINE_EVERY_MS = 5000;

/** Progress on stderr: a bar with an ETA for each label on a terminal, and plain lines elsewhere. */
export class ProgressDisplay {
  #label: string | undefined;
  #bar: SingleBar | undefined;
  #printedAt = 0;
  #wasFinished = false;

  update(label: string, { done, total, message }: Progress): void {
    if (label !== this.#label) this.#begin(label);
    const share = total > 0 ? done / total : 0;
    if (this.#bar) {
      this.#bar.update(Math.floor(share * BAR_STEPS), { message: printable(message) });
      // Training blocks the event loop, so the bar's own timer may never fire.
      if (this.#due(100)) this.#bar.render();
    } else if (this.#due(PLAIN_LINE_EVERY_MS) || (share === 1 && !this.#wasFinished)) {
      console.error(printable(`${label}: ${Math.floor(100 * share)}% ${message}`));
    }
    this.#wasFinished = share === 1;
  }

  stop(): void {
    this.#bar?.stop();
    this.#bar = this.#label = undefined;
  }

  #begin(label: string): void {
    this.stop();
    this.#label = label;
    this.#printedAt = 0;
    if (!process.stderr.isTTY) return;
    this.#bar = new SingleBar({
      format: '{label} {bar} {percentage}%  ETA {eta_formatted}  {message}',
      barsize: 20,
      etaBuffer: 200,
      clearOnComplete: true,
      linewrap: true,
    });
    this.#bar.start(BAR_STEPS, 0, { label: printable(label).padEnd(10), message: '' });
  }

  #due(intervalMs: number): boolean {
    const due = Date.now() - this.#printedAt >= intervalMs;
    if (due) this.#printedAt = Date.now();
    return due;
  }
}
