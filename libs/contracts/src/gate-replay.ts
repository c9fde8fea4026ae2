// What the gate's job is given, and what it measures. The registry turns that into a verdict.
import type { Scores } from './figures.ts';

export const PLANTED_KINDS = ['latency', 'errors', 'resources'] as const;
export type PlantedKind = (typeof PLANTED_KINDS)[number];

/** One of the datasets that the gate replays. */
export type GateSource = {
  /** Among the task's datasets. */
  key: string;
  /** It shows which system production watches. Such sources come first. */
  watched: boolean;
  /** The models that were trained on some version of it. */
  trained: ('candidate' | 'production')[];
  /** Of a monitor's recording: the time up to which either model may have been fitted on it. */
  fittedUntilSeconds?: number;
};

/** A figure of two models on the same cases. Null where it cannot be measured. */
export interface PairedFigure {
  candidate: number | null;
  production: number | null;
  /** How much worse the candidate is. */
  loss: number | null;
  /** The greatest loss that the choice of cases could explain. */
  noise: number;
}

/** The share of one kind of planted fault that is warned of, or the median time to warn of any. */
export interface PairedPlantedFigure extends PairedFigure {
  name: PlantedKind | 'delaySeconds';
  warnsAt: { candidate: number | null; production: number | null } | null;
}

export interface GateReplay {
  /** The services of each, if the candidate is of another system than production watches. */
  otherSystem: { candidate: string[]; watched: string[] } | null;
  /** The keys of the sources that had a case that neither model was fitted on. */
  sources: string[];
  cases: number;
  incidents: number;
  healthyHours: number;
  figures: Partial<Record<keyof Scores, PairedFigure>>;
  /** Null if there are enough real failures to do without. */
  planted: {
    /** The unbroken healthy time that a planted fault needs. */
    neededSeconds: number;
    /** How many faults the candidate was tried on, and how many it warned of. */
    tried: number;
    warned: number;
    figures: PairedPlantedFigure[];
  } | null;
}
