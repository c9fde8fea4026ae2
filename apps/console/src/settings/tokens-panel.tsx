import { InputError, SCOPES, type NewToken, type Scope } from '@forewarn/contracts';
import type { Client } from '@forewarn/client';
import { Checkbox, Fieldset, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useApi, useMay } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { ConfirmButton } from '../widgets/confirm-button.tsx';
import { Copyable } from '../widgets/copyable.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { ageColumn, Status } from '../widgets/values.tsx';
import { NameInput } from './name-input.tsx';

/** The server's own, which it refuses to revoke. */
const SERVER_TOKEN = 'admin';

const MEANINGS: Record<Scope, string> = {
  read: 'See everything, and sign in to the console',
  submit: 'Upload, train, give verdicts and mute alerts',
  promote: 'Promote and roll back',
  ingest: 'Send telemetry and report releases',
  admin: 'All of these, and settings, tokens and deleting',
};

function createToken(client: Client, fields: Record<string, string>): Promise<NewToken> {
  const scopes = SCOPES.filter((scope) => fields[scope]);
  if (scopes.length === 0) throw new InputError('tick at least one scope.');
  return client.createToken({ name: fields.name!, scopes });
}

function TokenForm({ close }: { close(): void }): ReactNode {
  const [made, setMade] = useState<NewToken>();
  if (made)
    return (
      <Stack>
        <Text size="sm">
          This is the token {made.name}. Copy it now, since it is never shown again.
        </Text>
        <Copyable text={made.token} />
      </Stack>
    );
  return (
    <ChangeForm submit="Make the token" change={createToken} onDone={setMade} onCancel={close}>
      <NameInput />
      <Fieldset legend="Scopes">
        <Stack gap="xs">
          {SCOPES.map((scope) => (
            <Checkbox
              key={scope}
              name={scope}
              label={scope}
              description={MEANINGS[scope]}
              defaultChecked={scope === 'read'}
            />
          ))}
        </Stack>
      </Fieldset>
    </ChangeForm>
  );
}

export function TokensPanel(): ReactNode {
  const isAdmin = useMay('admin');
  const tokens = useApi('listTokens', [], { enabled: isAdmin });
  return (
    <Panel
      title="Tokens"
      about="Give each person and program its own, so that the history names them."
      actions={
        <DialogButton
          label="Make a token"
          title="Make a token"
          scope="admin"
          button={{ size: 'xs' }}
        >
          {(close) => <TokenForm close={close} />}
        </DialogButton>
      }
    >
      {isAdmin ? (
        <Loaded query={tokens}>
          {(rows) => (
            <DataTable
              name="tokens"
              rows={rows}
              rowKey={({ name }) => name}
              columns={[
                { title: 'Token', kind: 'prose', value: ({ name }) => name },
                { title: 'Scopes', cell: ({ scopes }) => scopes.join(', ') },
                {
                  title: 'Status',
                  cell: ({ revokedAt }) => <Status of={revokedAt ? 'revoked' : 'active'} />,
                },
                ageColumn('Made'),
                {
                  title: 'Change',
                  kind: 'controls',
                  cell: ({ name, revokedAt }) =>
                    !revokedAt &&
                    name !== SERVER_TOKEN && (
                      <ConfirmButton
                        label="Revoke"
                        subject={name}
                        submit="Revoke the token"
                        scope="admin"
                        change={(client) => client.revokeToken(name)}
                      >
                        Whatever uses it is refused at once, and whoever signed in with it is signed
                        out. Its name cannot be used again.
                      </ConfirmButton>
                    ),
                },
              ]}
            />
          )}
        </Loaded>
      ) : (
        <Empty title="Only an admin sees the tokens" />
      )}
    </Panel>
  );
}
