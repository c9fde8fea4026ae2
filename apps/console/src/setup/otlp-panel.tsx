import { DEFAULT_MONITOR, type Monitor } from '@forewarn/contracts';
import { useState, type ReactNode } from 'react';
import { formatCount } from '../format.ts';
import { NameInput } from '../settings/name-input.tsx';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { Copyable } from '../widgets/copyable.tsx';
import { Panel } from '../widgets/page.tsx';
import { Notice } from '../widgets/states.tsx';
import { Ago } from '../widgets/values.tsx';

/** What an OpenTelemetry SDK needs to feed a monitor, and whether anything has come. */
export function OtlpPanel({ monitor: { name, heardAt, counts } }: { monitor: Monitor }): ReactNode {
  const [token, setToken] = useState<string>();
  const endpoint = location.origin + (name === DEFAULT_MONITOR ? '' : `/monitors/${name}`);
  return (
    <Panel
      title="Send it telemetry"
      about={
        token
          ? 'Copy this now, since the token is never shown again.'
          : 'Make a token, and give these to your services.'
      }
      actions={
        <DialogButton
          label="Make a token"
          title={`A token that feeds ${name}`}
          scope="admin"
          button={{ size: 'xs' }}
        >
          {(close) => (
            <ChangeForm
              submit="Make the token"
              change={(client, fields) =>
                client.createToken({ name: fields.name!, scopes: ['ingest'] })
              }
              onDone={(made) => {
                setToken(made.token);
                close();
              }}
              onCancel={close}
            >
              <NameInput suggested={`${name.slice(0, 54)}-collector`} />
            </ChangeForm>
          )}
        </DialogButton>
      }
    >
      <div className="stack">
        <Copyable
          text={[
            `export OTEL_EXPORTER_OTLP_ENDPOINT=${endpoint}`,
            'export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf',
            `export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20${token ?? 'THE_TOKEN'}"`,
          ].join('\n')}
        />
        {heardAt ? (
          <Notice tone="accent">
            Telemetry last came <Ago time={heardAt} />, and {formatCount(counts.recorded, 'record')}{' '}
            in all.
          </Notice>
        ) : (
          <Notice tone="muted">Nothing has come yet.</Notice>
        )}
      </div>
    </Panel>
  );
}
