// The OTLP/HTTP receiver. Its paths, statuses and bodies are the protocol's, and not the API's.
import {
  DEFAULT_MONITOR,
  MODALITIES,
  nameSchema,
  parseInput,
  type Modality,
} from '@forewarn/contracts';
import { OverloadedError, type Receiver } from '@forewarn/live';
import { encodeOtlpRefusal, encodeOtlpReply, type OtlpEncoding } from '@forewarn/telemetry';
import { Router, type ErrorRequestHandler, type Request, type RequestHandler } from 'express';
import { HttpError, knownStatus } from './problems.ts';
import type { Services } from './route.ts';

const TYPES: Record<OtlpEncoding, string> = {
  json: 'application/json',
  protobuf: 'application/x-protobuf',
};

function encodingOf(request: Request): OtlpEncoding | undefined {
  const type = request.get('Content-Type')?.split(';')[0]!.trim().toLowerCase();
  return (['json', 'protobuf'] as const).find((encoding) => TYPES[encoding] === type);
}

/** Exporters drop their data at a 500, and keep it at a 503. */
export function refusalOf(error: Error): { status: number; message: string } {
  const known = error instanceof OverloadedError ? 429 : knownStatus(error);
  return {
    status: known && known < 500 ? known : 503,
    message: known
      ? error.message
      : 'the server cannot store telemetry now. Its log has the cause.',
  };
}

/** `guards` check the token and its rate. */
export function otlpRouter(
  { log }: Services,
  receiver: Receiver,
  guards: RequestHandler[],
): Router {
  const receive =
    (modality: Modality): RequestHandler =>
    async (request, response) => {
      const named = request.params.name ?? request.get('Forewarn-Monitor') ?? DEFAULT_MONITOR;
      const monitor = parseInput(nameSchema, named, 'the monitor');
      const encoding = encodingOf(request);
      if (!encoding)
        throw new HttpError(415, `Content-Type should be ${Object.values(TYPES).join(' or ')}.`);
      const packing = request.get('Content-Encoding')?.toLowerCase() ?? 'identity';
      if (packing !== 'gzip' && packing !== 'identity')
        throw new HttpError(415, 'Content-Encoding should be gzip, or be left out.');
      const { rejected, message } = await receiver.receive(
        monitor,
        { modality, encoding, gzipped: packing === 'gzip' },
        // The request must outlive a refusal, which is sent on its socket.
        request.iterator({ destroyOnReturn: false }),
      );
      response.setHeader('Content-Type', TYPES[encoding]);
      response.end(encodeOtlpReply(modality, encoding, rejected, message));
    };

  const refuse: ErrorRequestHandler = (error: Error, request, response, _next) => {
    if (request.socket.destroyed) return;
    const { status, message } = refusalOf(error);
    if (status === 503) log.error(error, `${request.method} ${request.path} failed`);
    if (status === 503 || status === 429) response.set('Retry-After', '1');
    if (status === 401) response.set('WWW-Authenticate', 'Bearer');
    const encoding = encodingOf(request) ?? 'json';
    request.resume();
    response.status(status).setHeader('Content-Type', TYPES[encoding]);
    response.end(encodeOtlpRefusal(encoding, message));
  };

  const router = Router();
  for (const modality of MODALITIES)
    for (const path of [`/v1/${modality}`, `/monitors/:name/v1/${modality}`])
      router.post(path, ...guards, receive(modality), refuse);
  return router;
}
