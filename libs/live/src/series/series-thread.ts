// Unpacks recorded steps, each of which holds every service, to keep one service's values.
import type { RecordedStep } from '@forewarn/telemetry';
import { expose } from '@forewarn/threads';
import { unpackStep } from '../steps.ts';

export default expose({
  pick: ({
    steps,
    service,
  }: {
    steps: Uint8Array[];
    service: string;
  }): Pick<RecordedStep, 'timeSeconds' | 'values'>[] =>
    steps.map((content) => {
      const { timeSeconds, values } = unpackStep(content);
      return { timeSeconds, values: values.filter(([name]) => name === service) };
    }),
});
