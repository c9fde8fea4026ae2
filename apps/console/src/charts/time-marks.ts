import type { CaseSummary } from '@forewarn/contracts';
import type { MarkLineComponentOption, XAXisComponentOption } from 'echarts';
import type { Palette, Tone } from '../shell/theme.ts';

export interface TimeMark {
  time: string | null | undefined;
  label: string;
  tone: Tone;
  /** Which side of its line the label is on. */
  side?: 'left' | 'right';
}

export const incidentMarks = (
  incident: Partial<Record<'start' | 'failure', string | null>> | CaseSummary['incident'],
): TimeMark[] => [
  { time: incident?.start, label: 'Fault starts', tone: 'warning', side: 'left' },
  { time: incident?.failure, label: 'Users hit', tone: 'critical', side: 'right' },
];

export const markLines = (marks: TimeMark[], palette: Palette): MarkLineComponentOption => ({
  silent: true,
  symbol: 'none',
  data: marks
    .filter(({ time }) => time)
    .map(({ time, label, tone, side }) => ({
      xAxis: Date.parse(time!),
      lineStyle: { color: palette[tone], type: side ? 'dashed' : 'solid', width: 1.25 },
      label: {
        formatter: () => label,
        color: palette[tone],
        fontSize: 11,
        distance: 2,
        align: side === 'left' ? 'right' : 'left',
        padding: [0, 2],
      },
    })),
});

export const timeAxis = (fromMs: number, toMs: number): XAXisComponentOption => ({
  type: 'time',
  min: fromMs,
  max: toMs,
  axisLabel: { formatter: { day: '{MMM} {d}', month: '{MMM} {d}', year: '{MMM} {d}' } },
});
