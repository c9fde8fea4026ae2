// How a task's calls reach the server.

export interface Sent {
  bytes: number;
  totalBytes: number;
}

/** The Idempotency-Key of each request that a form has sent since it last succeeded. */
export type RequestKeys = Map<string, string>;

/** `crypto.randomUUID` is missing over plain HTTP. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

function keyOf(keys: RequestKeys, url: string, body: RequestInit['body']): string {
  const content = body instanceof File ? [body.name, body.size, body.lastModified] : body;
  const request = JSON.stringify([url, content]);
  if (!keys.has(request)) keys.set(request, newKey());
  return keys.get(request)!;
}

/** Only XMLHttpRequest tells how much of a body has been sent. */
function sendFile(
  url: string,
  headers: Headers,
  file: Blob,
  signal: AbortSignal,
  onSent: (sent: Sent) => void,
): Promise<Response> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', url);
    headers.forEach((value, name) => request.setRequestHeader(name, value));
    request.upload.addEventListener('progress', ({ loaded }) =>
      onSent({ bytes: loaded, totalBytes: file.size }),
    );
    request.addEventListener('loadend', () => {
      const { status, responseText } = request;
      if (status) resolve(new Response(responseText, { status }));
      else reject(new Error('the upload broke off'));
    });
    signal.addEventListener('abort', () => request.abort());
    onSent({ bytes: 0, totalBytes: file.size });
    request.send(file);
  });
}

/**
 * The same request keeps its key, so sending it again after a lost reply changes nothing twice. A cancel
 * breaks off an upload, but lets any other call end, so that the task knows whether it took effect.
 */
export const taskFetch =
  (keys: RequestKeys, signal: AbortSignal, onSent: (sent: Sent) => void) =>
  async (url: string, init: RequestInit): Promise<Response> => {
    signal.throwIfAborted();
    const headers = new Headers(init.headers);
    if (init.method === 'POST') headers.set('Idempotency-Key', keyOf(keys, url, init.body));
    return init.body instanceof Blob
      ? sendFile(url, headers, init.body, signal, onSent)
      : fetch(url, { ...init, headers });
  };
