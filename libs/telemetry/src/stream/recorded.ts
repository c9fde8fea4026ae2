// What a monitor keeps of its telemetry: a value for each service and kind in each step.
import { MODALITIES } from '@forewarn/contracts';
import { median } from 'd3-array';
import { z } from 'zod';
import {
  inNameOrder,
  requireRoom,
  type Call,
  type Recording,
  type SeriesKey,
  type TemplateCount,
} from '../recording.ts';

/** A case's file with one step on each line. */
export const RECORDED_FILE = 'recording.jsonl.gz';

const name = z.string();

export const recordedStepSchema = z.object({
  /** Its end. */
  timeSeconds: z.int().min(0).max(1e11),
  seconds: z.int().min(1).max(3600),
  /** The usual distance between a metric's samples, which may be longer than the step. */
  sampleSeconds: z.number().min(0).max(86_400),
  /** Service, modality, kind and value. */
  values: z.array(z.tuple([name, z.enum(MODALITIES), name, z.number()])),
  /** Service, hash of a log template, and lines a second. */
  templates: z.array(z.tuple([name, z.int().min(0), z.number()])),
  /** Caller and callee. */
  calls: z.array(z.tuple([name, name])),
});
export type RecordedStep = z.output<typeof recordedStepSchema>;

/** Joins steps, which come in time order, into one recording. */
export class RecordingBuilder {
  readonly #times: number[] = [];
  readonly #steps: number[] = [];
  readonly #series = new Map<string, SeriesKey & { values: Float32Array }>();
  readonly #templates: TemplateCount[] = [];
  readonly #calls: Call[] = [];

  constructor(
    private readonly subject: string,
    private readonly wanted: (series: SeriesKey) => boolean = () => true,
  ) {}

  add({ timeSeconds, seconds, sampleSeconds, values, templates, calls }: RecordedStep): void {
    const row = this.#times.push(timeSeconds) - 1;
    this.#steps.push(Math.max(seconds, Math.round(sampleSeconds)));
    for (const [service, modality, kind, value] of values) {
      const key = `${service}\0${modality}\0${kind}`;
      let series = this.#series.get(key);
      if (!series) this.#series.set(key, (series = { service, modality, kind, values: NONE }));
      if (row >= series.values.length) {
        requireRoom(this.#series.size * row, this.subject);
        series.values = padded(series.values, 2 * row + 2);
      }
      series.values[row] = value;
    }
    for (const [service, template, perSecond] of templates)
      if (this.wanted({ service, modality: 'logs', kind: '' }))
        this.#templates.push({ timeSeconds, service, template, perSecond });
    for (const [caller, callee] of calls) this.#calls.push({ timeSeconds, caller, callee });
  }

  finish(): Recording {
    const series = [...this.#series.values()].filter(this.wanted);
    const { length } = this.#times;
    requireRoom(series.length * length, this.subject);
    for (const each of series) each.values = padded(each.values, length);
    return {
      times: Float64Array.from(this.#times),
      stepSeconds: median(this.#steps)!,
      series: inNameOrder(series),
      templates: this.#templates,
      calls: this.#calls,
    };
  }
}

const NONE = new Float32Array();

function padded(values: Float32Array, length: number): Float32Array {
  if (values.length === length) return values;
  const copy = new Float32Array(length).fill(NaN);
  copy.set(values.length > length ? values.subarray(0, length) : values);
  return copy;
}
