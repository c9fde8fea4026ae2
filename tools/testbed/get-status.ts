import http from 'node:http';

/** This also bounds the requests in flight, as they come at a fixed rate. */
const TIMEOUT_MS = 2000;

/** The status of a GET, or 0 if no answer came. */
export function getStatus(url: string): Promise<number> {
  return new Promise((resolve) => {
    const request = http.get(url, { timeout: TIMEOUT_MS }, (response) =>
      resolve(response.resume().statusCode!),
    );
    request.on('timeout', () => request.destroy()).on('error', () => resolve(0));
  });
}
