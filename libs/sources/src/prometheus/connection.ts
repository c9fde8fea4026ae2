import { X509Certificate } from 'node:crypto';
import { unescape } from 'node:querystring';
import { InputError } from '@forewarn/contracts';

const MAX_HEADERS = 20;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]{1,100}$/;
/** These describe the request's body or its connection. */
const RESERVED_HEADER =
  /^(content-.*|accept-encoding|transfer-encoding|connection|keep-alive|upgrade|expect|te|trailer)$/;

export interface PrometheusAccess {
  /** May hold a user and password, a path prefix and a query. */
  url: string;
  token?: string;
  user?: string;
  password?: string;
  /** Sent with each request, such as Mimir's X-Scope-OrgID. Their values are secrets. */
  headers?: Record<string, string>;
  /** PEM certificates, trusted in place of the usual authorities. */
  ca?: string;
}

export interface Connection {
  /** The address of a path under `/api/v1/`. */
  urlOf(path: string): URL;
  /** With names in lower case. */
  headers: Record<string, string>;
  ca?: string;
  /** The address, with nothing secret in it. */
  shown: string;
  /** Hides the credentials in text from the server, which may quote them. */
  redact(text: string): string;
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  // A password with a bare / ? or # parses as a port and a path, which messages would show.
  if (!url || !/^https?:$/.test(url.protocol) || /@/.test(url.pathname + url.search + url.hash))
    throw new InputError(
      "Prometheus's address should be like https://HOST:9090. A password in it must be percent-encoded.",
    );
  return url;
}

function requireCertificate(pem: string): void {
  try {
    new X509Certificate(pem);
  } catch {
    throw new InputError('the CA file holds no PEM certificate. Give one with BEGIN CERTIFICATE.');
  }
}

/** A name is quoted only once it is known to be one: a secret may have been put in its place. */
function parseHeaders(given: Record<string, string>): Map<string, string> {
  const headers = new Map<string, string>();
  for (const [name, value] of Object.entries(given)) {
    if (!HEADER_NAME.test(name))
      throw new InputError(
        "a header's name has spaces or unusual characters. Give one such as X-Scope-OrgID.",
      );
    const key = name.toLowerCase();
    if (RESERVED_HEADER.test(key))
      throw new InputError(`Forewarn sets the header ${name} itself. Leave it out.`);
    if (headers.has(key)) throw new InputError(`the header ${name} is given twice. Give it once.`);
    if (!/^[ -~]+$/.test(value.trim()))
      throw new InputError(`the header ${name} needs a value of printable ASCII, on one line.`);
    headers.set(key, value.trim());
  }
  if (headers.size > MAX_HEADERS) throw new InputError(`give at most ${MAX_HEADERS} headers.`);
  return headers;
}

export function resolveConnection(access: PrometheusAccess): Connection {
  const url = parseUrl(access.url);
  const { token, ca } = access;
  const user = access.user ?? unescape(url.username);
  const password = access.password ?? unescape(url.password);
  if (token && (user || password))
    throw new InputError('both a bearer token and a user or password are given. Give one kind.');
  if (password && !user) throw new InputError('a password is given, but no user. Give the user.');
  if (token && !/^[!-~]+$/.test(token))
    throw new InputError(
      'the bearer token has spaces or unusual characters. Give the token alone, without "Bearer".',
    );
  if (ca !== undefined) requireCertificate(ca);

  const basic = user && Buffer.from(`${user}:${password}`).toString('base64');
  const authorization = token ? `Bearer ${token}` : basic && `Basic ${basic}`;
  const headers = parseHeaders(access.headers ?? {});
  if (authorization && headers.has('authorization'))
    throw new InputError('both an Authorization header and credentials are given. Give one kind.');
  if (authorization) headers.set('authorization', authorization);
  // A server may quote a header without its scheme. Some take a token as the user, with no password.
  const secrets = [...headers.values()]
    .flatMap((value) => [value, value.split(' ').at(-1)!])
    .concat(password || user || [])
    .toSorted((a, b) => b.length - a.length);
  const shown = url.origin + url.pathname.replace(/(\/api\/v1(\/query(_range)?)?)?\/*$/, '');
  return {
    urlOf: (path) => new URL(`${shown}/api/v1/${path}${url.search}`),
    headers: Object.fromEntries(headers),
    ca,
    shown,
    redact: (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text),
  };
}
