// What the suspect's own telemetry did, so that nobody has to take the model's word for it.
import {
  kindInWords,
  valueInWords,
  type Prediction,
  type RecordedSeries,
} from '@forewarn/contracts';
import { Button, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { median, quantile, sort } from 'd3-array';
import type { Client } from '@forewarn/client';
import type { ReactNode } from 'react';
import { SeriesChart, type Sample } from '../charts/series-chart.tsx';
import { formatClock } from '../format.ts';
import { readQuery } from '../session/queries.ts';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { useQueryParam } from '../widgets/url-state.ts';
import { releaseMarks, useReleases } from './releases.ts';

const MINUTE_MS = 60_000;
/** The charts begin at least this long before the trouble, and end this long after the moment. */
const [BEFORE_MS, AFTER_MS] = [30 * MINUTE_MS, 5 * MINUTE_MS];
/** Some models do not say when the trouble began. This long before the moment then counts as calm. */
const UNKNOWN_ONSET_MS = 10 * MINUTE_MS;
const LEAST_CALM_SAMPLES = 5;
/** A value this many median deviations from the median was an earlier fault's, and is no part of the usual range. */
const FAULT_DEVIATIONS = 8;
const LEAST_CHARTS = 3;

interface Series {
  service: string;
  modality: string;
  kind: string;
  samples: Sample[];
}

/** The stretch that a prediction's charts show, in whole minutes, so that it moves seldom. */
function stretchOf({ time, evidence }: Prediction): {
  fromMs: number;
  calmUntilMs: number;
  toMs: number;
} {
  const ms = Date.parse(time);
  const calmUntilMs = evidence?.since ? Date.parse(evidence.since) : ms - UNKNOWN_ONSET_MS;
  const fromMs = calmUntilMs - Math.max(BEFORE_MS, ms - calmUntilMs);
  const whole = (given: number): number => MINUTE_MS * Math.ceil(given / MINUTE_MS);
  return { fromMs: whole(fromMs), calmUntilMs, toMs: whole(ms + AFTER_MS) };
}

/** Limits and releases are drawn into the other charts. */
const seriesOf = (service: string, { times, series }: RecordedSeries): Series[] =>
  series
    .filter(({ kind }) => kind !== 'release' && !kind.endsWith('-limit'))
    .map(({ modality, kind, values }) => ({
      service,
      modality,
      kind,
      samples: values.flatMap((value, i) => (value === null ? [] : { time: times[i]!, value })),
    }));

/** A slow leak may have left the model's `usual` before the chart begins. That value alone is then the range. */
function usualRangeOf(
  samples: Sample[],
  untilMs: number,
  usual: number | undefined,
): [number, number] | undefined {
  const before = samples.filter(({ time }) => Date.parse(time) < untilMs).map(({ value }) => value);
  const middle = median(before)!;
  const reach = FAULT_DEVIATIONS * median(before, (value) => Math.abs(value - middle))!;
  const calm = before.filter((value) => Math.abs(value - middle) <= reach);
  const at = (share: number): number => quantile(calm, share)!;
  const isEnough = calm.length >= LEAST_CALM_SAMPLES;
  if (usual !== undefined && !(isEnough && at(0.25) <= usual && usual <= at(0.75)))
    return [usual, usual];
  return isEnough ? [at(0.05), at(0.95)] : undefined;
}

export function SeriesPanel({
  monitor,
  prediction,
  suspect,
}: {
  monitor: string;
  prediction: Prediction;
  suspect: string;
}): ReactNode {
  const { time, evidence, forecast } = prediction;
  const [showsAll, setShowsAll] = useQueryParam('series');
  const { fromMs, calmUntilMs, toMs } = stretchOf(prediction);
  const named = [...(evidence?.signals ?? []), ...(forecast ? [forecast] : [])];
  const services = [...new Set([suspect, ...named.map(({ service }) => service)])];
  async function read(client: Client): Promise<Series[]> {
    const [from, to] = [new Date(fromMs).toISOString(), new Date(toMs).toISOString()];
    const all = services.map(async (service) =>
      seriesOf(service, await client.getSeries(monitor, { service, from, to })),
    );
    return (await Promise.all(all)).flat();
  }
  const query = useQuery(
    readQuery(['series', monitor, services, fromMs, toMs], read, {
      placeholderData: keepPreviousData,
    }),
  );
  const releases = useReleases(monitor, [prediction]);

  const isOf = (series: Series, other: { service: string; kind: string }): boolean =>
    series.service === other.service && series.kind === other.kind;
  const placeOf = (series: Series): number => named.findIndex((one) => isOf(series, one));
  const told = sort(
    (query.data ?? []).filter((series) => placeOf(series) >= 0),
    ({ service }) => service !== suspect,
    placeOf,
  );
  const rest = (query.data ?? []).filter(
    (series) => series.service === suspect && placeOf(series) < 0,
  );
  const few = [...told, ...rest].slice(0, Math.max(LEAST_CHARTS, told.length));
  const shown = showsAll ? [...told, ...rest] : few;

  function chartOf(series: Series): ReactNode {
    const { service, modality, kind, samples } = series;
    const name = `${service} ${kindInWords(kind)}`;
    const signal = evidence?.signals.find((one) => isOf(series, one));
    const usualRange = usualRangeOf(samples, calmUntilMs, signal?.usual);
    const heading = forecast && isOf(series, forecast) ? forecast : undefined;
    const usual = [...new Set(usualRange?.map((value) => valueInWords(kind, value)))].join(' to ');
    const caption = [
      usual && `usually ${usual}`,
      heading && `limit ${valueInWords(kind, heading.limit)}`,
    ]
      .filter(Boolean)
      .join(', ');
    return (
      <div key={`${service}/${modality}/${kind}`}>
        <Text size="sm" fw={500}>
          {name}{' '}
          <Text span size="xs" c="dimmed">
            {caption}
          </Text>
        </Text>
        <SeriesChart
          label={`${name} over time`}
          {...{ kind, samples, usualRange }}
          current={samples.findLast((sample) => Date.parse(sample.time) <= Date.parse(time))}
          forecast={heading}
          marks={[
            ...releaseMarks(
              releases.filter((release) => release.service === service),
              fromMs,
              toMs,
            ),
            { time, label: '', tone: 'accent' },
          ]}
        />
      </div>
    );
  }

  return (
    <Panel
      title={`Telemetry of ${suspect}`}
      about={`Green is what is usual, from before ${formatClock(calmUntilMs)} UTC.${forecast ? ' Dashes are the forecast and its limit.' : ''}`}
      actions={
        few.length < told.length + rest.length && (
          <Button size="xs" variant="default" onClick={() => setShowsAll(showsAll ? null : 'all')}>
            {showsAll ? 'Show fewer' : `Show all ${told.length + rest.length} series`}
          </Button>
        )
      }
    >
      <Loaded query={query} height={170}>
        {() =>
          shown.length === 0 ? (
            <Empty title="None of its telemetry is kept from that time" />
          ) : (
            <div className="chart-grid">{shown.map(chartOf)}</div>
          )
        }
      </Loaded>
    </Panel>
  );
}
