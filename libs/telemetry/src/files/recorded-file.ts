import { InputError, parseInput } from '@forewarn/contracts';
import type { Recording, SeriesKey } from '../recording.ts';
import { recordedStepSchema, RecordingBuilder } from '../stream/recorded.ts';
import { forEachJsonItem } from './json-items.ts';

/** A monitor starts a new case after a shorter gap than this. */
const MAX_GAP_STEPS = 1000;

export async function readRecordedFile(
  file: string,
  wanted: (series: SeriesKey) => boolean,
): Promise<Recording> {
  const builder = new RecordingBuilder(file, wanted);
  let lastSeconds: number | undefined;
  await forEachJsonItem(file, 1, {
    item(item, line) {
      const step = parseInput(recordedStepSchema, item, `${file}, line ${line}`);
      const gapSteps = (step.timeSeconds - (lastSeconds ?? step.timeSeconds - 1)) / step.seconds;
      if (gapSteps <= 0 || gapSteps > MAX_GAP_STEPS)
        throw new InputError(
          `${file}, line ${line}: its time does not follow the line before. Record the dataset again.`,
        );
      lastSeconds = step.timeSeconds;
      builder.add(step);
    },
  });
  const recording = builder.finish();
  if (recording.series.length > 0) return recording;
  throw new InputError(`${file} has no values of the services and modalities that are asked for.`);
}
