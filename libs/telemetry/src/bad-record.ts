import { InputError } from '@forewarn/contracts';

/** One row or line cannot be read. Telemetry goes on without it; a file of labels is refused. */
export class BadRecord extends InputError {
  constructor(
    /** The file, then the row. */
    readonly place: string,
    readonly problem: string,
  ) {
    super(`${place}: ${problem}`);
  }
}
