// Node's fetch cannot take a CA for one server, so this uses node:http. It follows no redirect.
import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError, TooLargeError } from '@forewarn/contracts';
import { TransientError } from '../retry.ts';
import type { Connection } from './connection.ts';

const MAX_REPLY_MIB = 128;
const TRANSIENT_CODES = ['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN'];

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export interface Question {
  /** Under `/api/v1/`. */
  path: string;
  method: 'GET' | 'POST';
  form: URLSearchParams;
  timeoutSeconds: number;
}

function connectionError(shown: string, { code = 'no reply' }: NodeJS.ErrnoException): InputError {
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return new InputError(`the certificate of ${shown} is for another name. Use that name.`);
  if (/CERT|UNABLE_TO_VERIFY/.test(code))
    return new InputError(
      `the certificate of ${shown} is not trusted (${code}). Give its authority's with --ca-file.`,
    );
  const Class = TRANSIENT_CODES.includes(code) ? TransientError : InputError;
  return new Class(
    `cannot reach Prometheus at ${shown} (${code}). ` +
      'Check that it is up, its address, and whether that is http or https.',
  );
}

async function readBody(response: IncomingMessage): Promise<string> {
  const zipped = response.headers['content-encoding'] === 'gzip';
  // Each chunk waits for a turn of the event loop, which may be busy scoring, so they are large.
  // A failure of either stream ends the loop below, so the callback has nothing to do.
  const body = zipped
    ? pipeline(response, createGunzip({ chunkSize: 2 ** 20 }), () => {})
    : response;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    if ((bytes += chunk.length) > MAX_REPLY_MIB * 2 ** 20)
      throw new TooLargeError(
        `a reply is over ${MAX_REPLY_MIB} MiB. Aggregate the query by service, or narrow it.`,
      );
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export async function send(connection: Connection, question: Question): Promise<Reply> {
  const { path, method, form, timeoutSeconds } = question;
  const { ca, shown } = connection;
  const url = connection.urlOf(path);
  if (method === 'GET') for (const [name, value] of form) url.searchParams.append(name, value);
  const headers = {
    ...connection.headers,
    ...(method === 'POST' && { 'Content-Type': 'application/x-www-form-urlencoded' }),
    'Accept-Encoding': 'gzip',
  };
  const signal = AbortSignal.timeout(1000 * timeoutSeconds);
  const options = { method, headers, ca, signal };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, options, resolve)
        .on('error', reject)
        .end(method === 'POST' ? form.toString() : undefined),
    );
    const text = await readBody(response);
    return { status: response.statusCode!, headers: response.headers, text };
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (!signal.aborted) throw connectionError(shown, error as Error);
    throw new TransientError(
      `Prometheus at ${shown} timed out: it gave no whole reply in ${timeoutSeconds} s. Check its load.`,
    );
  }
}
