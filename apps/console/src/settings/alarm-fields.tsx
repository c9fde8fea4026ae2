// The settings that decide when a monitor alarms. A backtest takes the same.
import type { Monitor } from '@forewarn/contracts';
import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { namesIn, numberIn } from '../widgets/fields.ts';

export type AlarmSettings = Pick<
  Monitor,
  'entryServices' | 'sloLatency' | 'sloErrorRatio' | 'warningsPerDay' | 'criticalsPerDay'
>;

const NUMBERS = [
  ['sloLatency', 'Latency SLO', 'In seconds, at the entry services.', 0.0001, undefined],
  [
    'sloErrorRatio',
    'Error SLO',
    'The share of requests that may fail, such as 0.05.',
    0.000_001,
    0.999,
  ],
  ['warningsPerDay', 'False warnings a day', 'A lower budget raises the threshold.', 0.001, 1000],
  ['criticalsPerDay', 'False criticals a day', 'Likewise, for pages.', 0.001, 1000],
] as const;

export const alarmSettingsIn = (fields: Record<string, string>): AlarmSettings => ({
  entryServices: namesIn(fields.entryServices),
  sloLatency: numberIn(fields.sloLatency),
  sloErrorRatio: numberIn(fields.sloErrorRatio),
  warningsPerDay: numberIn(fields.warningsPerDay),
  criticalsPerDay: numberIn(fields.criticalsPerDay),
});

export const AlarmFields = ({
  given,
  inferred,
}: {
  given: AlarmSettings | undefined;
  inferred: string[] | undefined;
}): ReactNode => (
  <div className="field-grid">
    {NUMBERS.map(([name, label, description, min, max]) => (
      <TextInput
        key={name}
        {...{ name, label, description, min, max }}
        type="number"
        step="any"
        placeholder="As the model has it"
        defaultValue={given?.[name] ?? ''}
      />
    ))}
    <TextInput
      name="entryServices"
      label="Entry services"
      description="Those that users call, with commas between."
      placeholder={inferred?.join(', ')}
      defaultValue={given?.entryServices.join(', ')}
    />
  </div>
);
