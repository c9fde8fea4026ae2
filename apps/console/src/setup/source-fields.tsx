import { InputError, type PrometheusSource } from '@forewarn/contracts';
import { PasswordInput, Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { namesIn } from '../widgets/fields.ts';

export type Connection = Pick<
  PrometheusSource,
  'kind' | 'url' | 'namespaces' | 'token' | 'user' | 'password' | 'headers' | 'ca'
>;

function headerIn(line: string): [string, string] {
  const [, name, value] = /^([^:]+):(.*)$/.exec(line) ?? [];
  if (!name) throw new InputError('write each header as "Name: value".');
  return [name.trim(), value!.trim()];
}

export function sourceIn({
  url,
  namespaces,
  token,
  user,
  password,
  headers,
  ca,
}: Record<string, string>): Connection {
  const lines = headers?.split(/\r?\n/).filter((line) => line.trim());
  return {
    kind: 'prometheus',
    url: url!,
    namespaces: namesIn(namespaces),
    headers: lines && Object.fromEntries(lines.map(headerIn)),
    token,
    user,
    password,
    ca,
  };
}

export const SourceFields = ({
  given,
}: {
  given?: Pick<Connection, 'url' | 'namespaces'>;
}): ReactNode => (
  <>
    <div className="field-grid">
      <TextInput
        name="url"
        type="url"
        label="Prometheus URL"
        description="As Forewarn's server reaches it."
        placeholder="http://prometheus:9090"
        required
        defaultValue={given?.url}
      />
      <TextInput
        name="namespaces"
        label="Kubernetes namespaces"
        description="With commas between."
        placeholder="All"
        defaultValue={given?.namespaces.join(', ')}
      />
    </div>
    <details>
      <summary>Credentials, headers and certificates</summary>
      <div className="field-grid" style={{ marginTop: 12 }}>
        <TextInput name="user" label="User" autoComplete="off" />
        <PasswordInput name="password" label="Password" autoComplete="new-password" />
        <PasswordInput name="token" label="Or a bearer token" autoComplete="new-password" />
        <Textarea name="headers" label="Headers, one a line" placeholder="X-Scope-OrgID: my-team" />
        <Textarea
          name="ca"
          label="Certificate of its authority"
          placeholder="-----BEGIN CERTIFICATE-----"
        />
      </div>
    </details>
  </>
);
