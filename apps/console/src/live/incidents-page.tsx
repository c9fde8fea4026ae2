import { incidentSchema } from '@forewarn/contracts';
import { NativeSelect, SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { useApi } from '../session/queries.ts';
import { useNewest } from '../widgets/newest.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { useQueryChoice, useQueryParam } from '../widgets/url-state.ts';
import { IncidentTable } from './incident-table.tsx';

const VERDICTS = ['all', ...incidentSchema.shape.verdict.options] as const;

export function IncidentsPage(): ReactNode {
  const [verdict, setVerdict] = useQueryChoice('verdict', VERDICTS);
  const [monitor, setMonitor] = useQueryParam('monitor');
  const { limit, older } = useNewest();
  const names = useApi('listMonitors', []).data?.map(({ name }) => name) ?? [];
  const incidents = useApi('listIncidents', [
    { monitor: monitor ?? undefined, verdict: verdict === 'all' ? undefined : verdict, limit },
  ]);
  return (
    <Page
      title="Incidents"
      about="Your verdicts become the labels of the next training."
      actions={
        <>
          <NativeSelect
            aria-label="Monitor"
            data={[{ value: '', label: 'All monitors' }, ...names]}
            value={monitor ?? ''}
            onChange={(event) => setMonitor(event.currentTarget.value || null)}
          />
          <SegmentedControl
            aria-label="Verdict"
            data={[...VERDICTS]}
            value={verdict}
            onChange={setVerdict}
          />
        </>
      }
    >
      <Panel title="Newest first" actions={older(incidents.data)}>
        <Loaded query={incidents}>
          {(rows) => <IncidentTable incidents={rows} withMonitor />}
        </Loaded>
      </Panel>
    </Page>
  );
}
