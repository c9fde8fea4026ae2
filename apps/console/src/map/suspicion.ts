import { isAlarm, type Prediction } from '@forewarn/contracts';

/** How strongly the first suspect shows while nothing is wrong. */
const CALM = 0.15;

export interface Suspect {
  score: number;
  /** From 0 to 1, for bars and colours. */
  suspicion: number;
}

/** By service, best first. A model with no risk has scores with no upper end, so they are scaled. */
export function suspectsOf(prediction: Prediction | undefined): Map<string, Suspect> {
  if (!prediction) return new Map();
  const { state, risk, ranking } = prediction;
  const scale = risk === null ? (isAlarm(state) ? 1 : CALM) / (ranking[0]?.score || 1) : 1;
  return new Map(
    ranking.map(({ service, score }) => [
      service,
      { score, suspicion: Math.max(0, score * scale) },
    ]),
  );
}
