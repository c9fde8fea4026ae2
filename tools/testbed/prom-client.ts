// What a typical Node service gives Prometheus: prom-client's defaults, and a histogram of its requests.
import { subscribe } from 'node:diagnostics_channel';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import { collectDefaultMetrics, Histogram, register } from 'prom-client';

const METRICS_PATH = '/metrics';

export function serveMetrics(port: number): void {
  collectDefaultMetrics();
  const durations = new Histogram({
    name: 'http_request_duration_seconds',
    help: 'The time to answer a request.',
    labelNames: ['method', 'route', 'status_code'],
  });
  subscribe('http.server.request.start', (message) => {
    const { request, response } = message as { request: IncomingMessage; response: ServerResponse };
    if (request.url === METRICS_PATH) return;
    const stop = durations.startTimer({ method: request.method, route: request.url });
    response.once('finish', () => stop({ status_code: response.statusCode }));
  });
  http
    .createServer(async (_request, response) =>
      response.setHeader('Content-Type', register.contentType).end(await register.metrics()),
    )
    .listen(port, '127.0.0.1');
}
