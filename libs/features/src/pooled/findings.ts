// What a pooled model's rules and evidence are told beside the network's inputs.
import type { Channel } from '@forewarn/telemetry';
import type { Heading } from './forecast.ts';
import type { Pool } from './pools.ts';

/** A series that has news. Values are in its own unit. */
export interface Moved extends Channel {
  pool: Pool;
  strength: number;
  isDrift: boolean;
  current: number;
  usual: number;
  /** Of a drift, this is the start of the blocks that it was found in, which may be well before it began. */
  sinceSeconds: number;
  /** The best guess at when it began, to tell people. */
  beganSeconds: number;
}

/** Only of the services that there is something to say about. */
export type Findings = Map<string, Finding>;

export interface Finding {
  moved: Moved[];
  releases: number[];
  silentSinceSeconds?: number;
  headings: Heading[];
  /** All that it reports, if it has a heading. */
  kinds?: string[];
}
