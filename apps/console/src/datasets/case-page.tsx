import type { CaseTelemetry } from '@forewarn/contracts';
import { Select, Text } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Chart } from '../charts/chart.tsx';
import { incidentMarks, markLines, timeAxis } from '../charts/time-marks.ts';
import { tooltip } from '../charts/tooltip.ts';
import { formatNumber, formatTime } from '../format.ts';
import { FIXED, useApi } from '../session/queries.ts';
import { Page, Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { usePathParam, useQueryParam } from '../widgets/url-state.ts';
import { describeCase } from './case-words.ts';

function ServiceCharts({
  telemetry,
  service,
}: {
  telemetry: CaseTelemetry;
  service: string;
}): ReactNode {
  const { case: shown, firstTime, stepSeconds, series, entryServices } = telemetry;
  const about = [
    service === shown.incident?.service && 'The service at fault.',
    entryServices.includes(service) && 'The entry service, where users are hit.',
  ];
  return (
    <Panel title={service} about={about.filter(Boolean).join(' ')}>
      <div className="chart-grid">
        {series
          .filter((one) => one.service === service)
          .map(({ modality, kind, values }) => (
            <div key={`${modality}/${kind}`}>
              <Text size="sm" fw={500}>
                {kind} <span className="muted">{modality}</span>
              </Text>
              <Chart
                label={`${kind} of ${service} over the case`}
                height={150}
                group="case"
                option={(palette) => ({
                  grid: { top: 20, left: 44 },
                  xAxis: timeAxis(Date.parse(shown.from), Date.parse(shown.to)),
                  yAxis: { splitNumber: 2, axisLabel: { formatter: formatNumber } },
                  tooltip: tooltip('axis', ([{ value }]) => [
                    formatTime(value[0]!),
                    formatNumber(value[1]),
                  ]),
                  series: {
                    type: 'line',
                    lineStyle: { width: 1.25 },
                    data: values.map((value, i) => [
                      Date.parse(firstTime) + 1000 * stepSeconds * i,
                      value,
                    ]),
                    markLine: markLines(incidentMarks(shown.incident), palette),
                  },
                })}
              />
            </div>
          ))}
      </div>
    </Panel>
  );
}

export function CasePage(): ReactNode {
  const dataset = usePathParam('name');
  const name = useQueryParam('case')[0] ?? '';
  const [service, setService] = useQueryParam('service');
  const query = useApi(
    'getCaseTelemetry',
    [dataset, { case: name, service: service ?? undefined }],
    {
      ...FIXED,
      placeholderData: keepPreviousData,
    },
  );
  return (
    <Page
      title={name === '.' ? dataset : name}
      trail={[
        ['Datasets', '/datasets'],
        [dataset, `/datasets/${dataset}`],
      ]}
      about={query.data && describeCase(query.data.case)}
      actions={
        <Select
          aria-label="Service"
          w={260}
          searchable
          allowDeselect={false}
          data={query.data?.services}
          value={service ?? query.data?.service ?? null}
          onChange={setService}
        />
      }
    >
      <Loaded query={query} height={400}>
        {(telemetry) =>
          [...new Set([telemetry.service, ...telemetry.entryServices])].map((shown) => (
            <ServiceCharts key={shown} telemetry={telemetry} service={shown} />
          ))
        }
      </Loaded>
    </Page>
  );
}
