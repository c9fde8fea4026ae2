import type { Modality } from '@forewarn/contracts';
import type { Baseline } from './baseline.ts';

/** The network's inputs at one time. Never changed once made, so windows can share it. */
export interface Frame {
  timeSeconds: number;
  /** In name order. */
  services: string[];
  /** `values` is [services, width]; `present` is 1 for a service that has this modality. */
  inputs: Partial<Record<Modality, { values: Float32Array; present: Uint8Array }>>;
  /** [services, channels, 2], if kept: each value and its usual one, in their own unit, or NaN. */
  readings?: Float32Array;
}

/** Consecutive frames, oldest first. Its services are those of the newest. */
export type Window = readonly Frame[];

export interface SeriesState {
  baseline: Baseline;
  /** The last level, or NaN after a gap. */
  level: number;
  /** Rows since its last sample. */
  idle: number;
  /** Whether an error series has been above zero. Until then it may as well have been absent. */
  risen: boolean;
  /** Whether its last sample was abnormal. */
  wasAbnormal?: boolean;
  /** The idle rows that did not age its baseline. */
  keptRows?: number;
}

/** Plain data, which can be saved after any row and resumed. */
export interface FeatureState {
  timeSeconds: number | null;
  /** When a row last held a sample of one of the schema's channels. */
  heardSeconds: number | null;
  /** For each service, a slot for each channel. */
  services: Map<string, (SeriesState | null)[]>;
  /** Up to a window of the latest frames. */
  frames: Frame[];
}

export const initialFeatureState = (): FeatureState => ({
  timeSeconds: null,
  heardSeconds: null,
  services: new Map(),
  frames: [],
});
