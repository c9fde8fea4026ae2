// What every connection to Postgres starts with. The driver lets a URL's `options` replace those that
// it is given, so they are taken out of the URL and joined with ours.

/** A process that is paused inside a transaction must not keep its locks from the others. */
const DEFAULT_OPTIONS = '-c idle_in_transaction_session_timeout=10s';
/** Prisma sends times without an offset, and the driver reads times and bytes only in these forms. */
const FIXED_OPTIONS = '-c timezone=UTC -c datestyle=ISO -c bytea_output=hex';

export interface ConnectionConfig {
  connectionString: string;
  /** Of two values for one setting, the later counts. */
  options: string;
}

/** As in Postgres's own clients, PGOPTIONS counts if the URL has no `options`. */
export function connectionConfig(url: string): ConnectionConfig {
  // `new URL` refuses some that Postgres takes, such as one with a user and no host.
  const [, base, query] = /^([^?]*)\??(.*)$/s.exec(url)!;
  const given = new URLSearchParams(query).getAll('options').at(-1) ?? process.env.PGOPTIONS;
  const others = query!.split('&').filter((parameter) => !parameter.startsWith('options='));
  return {
    connectionString: `${base}?${others.join('&')}`,
    options: [DEFAULT_OPTIONS, given, FIXED_OPTIONS].filter(Boolean).join(' '),
  };
}

/** The schema that the options put first in `search_path`, which is where the tables are. */
export function namedSchema({ options }: ConnectionConfig): string | undefined {
  const path = [...options.matchAll(/search[_-]path=((?:\\.|\S)+)/gi)].at(-1)?.[1] ?? '';
  return path
    .replaceAll(/\\(.)/g, '$1')
    .split(',')
    .map((name) => /^\s*"(.*)"\s*$/.exec(name)?.[1] ?? name.trim().toLowerCase())
    .find((name) => name && name !== '$user');
}
