import type { DiscoveryResult } from '@forewarn/contracts';
import { useState, type ReactNode } from 'react';
import type { AlarmSettings } from '../settings/alarm-fields.tsx';
import { NameInput } from '../settings/name-input.tsx';
import { ChangeForm } from '../widgets/actions.tsx';
import { Panel } from '../widgets/page.tsx';
import { forConsole } from '../widgets/server-words.ts';
import { Facts } from '../widgets/values.tsx';
import { BacktestPanel } from './backtest-panel.tsx';
import { Notes } from './backtest-result.tsx';
import { SourceFields, sourceIn, type Connection } from './source-fields.tsx';

interface Connected extends DiscoveryResult {
  source: Connection;
}

function FoundSteps({
  connected,
  onMade,
}: {
  connected: Connected;
  onMade(monitor: string): void;
}): ReactNode {
  const { source, found, summary, notes, backfillSeconds } = connected;
  const [settings, setSettings] = useState<AlarmSettings>();
  return (
    <>
      <Panel
        title="What was found"
        about="In the last hour. A monitor goes on looking, so new services need no step."
      >
        <Facts
          items={Object.fromEntries(summary.map(([what, text]) => [what, forConsole(text)]))}
        />
      </Panel>
      <Notes notes={notes} />
      <BacktestPanel source={source} entryServices={found.entryServices} onSettings={setSettings} />
      <Panel
        title="Watch it"
        about="A monitor polls this Prometheus, and scores it with the starter model. You choose next where its alerts go."
      >
        <ChangeForm
          submit="Start watching"
          change={(client, { name }) =>
            client.createMonitor({
              name: name!,
              source: { ...source, backfillSeconds },
              stepSeconds: found.stepSeconds,
              ...settings,
            })
          }
          onDone={({ name }) => onMade(name)}
        >
          <div className="field-grid">
            <NameInput suggested="prometheus" />
          </div>
        </ChangeForm>
      </Panel>
    </>
  );
}

export function PrometheusSteps({ onMade }: { onMade(monitor: string): void }): ReactNode {
  const [connected, setConnected] = useState<Connected>();
  return (
    <>
      <Panel
        title="Connect"
        about="Forewarn only reads. VictoriaMetrics, Mimir and Thanos work too."
      >
        {/* What was found is of the connection as it was, so an edit takes it away. */}
        <div onChange={() => setConnected(undefined)}>
          <ChangeForm
            submit="Connect"
            change={async (client, fields) => {
              const source = sourceIn(fields);
              return { source, ...(await client.discover({ source })) };
            }}
            onDone={setConnected}
          >
            <SourceFields />
          </ChangeForm>
        </div>
      </Panel>
      {connected && <FoundSteps connected={connected} onMade={onMade} />}
    </>
  );
}
