import { STATUS_CODES } from 'node:http';
import {
  ConflictError,
  InputError,
  NotFoundError,
  TooLargeError,
  UnprocessableError,
  type Problem,
} from '@forewarn/contracts';
import { DamagedArtifactError, DiskFullError } from '@forewarn/store';
import type { ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';

/** A refusal that belongs to HTTP itself, shaped like those Express and its body parser throw. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The status of an error whose message is meant for the caller. */
export function knownStatus(error: Error & { status?: number }): number | undefined {
  if (error instanceof NotFoundError) return 404;
  if (error instanceof ConflictError) return 409;
  if (error instanceof TooLargeError) return 413;
  if (error instanceof UnprocessableError) return 422;
  if (error instanceof InputError) return 400;
  if (error instanceof DiskFullError) return 507;
  if (error instanceof DamagedArtifactError) return 500;
  return error.status;
}

export function problemOf(error: Error): Problem {
  const known = knownStatus(error);
  const status = known ?? 500;
  return {
    type: 'about:blank',
    title: STATUS_CODES[status]!,
    status,
    detail: known
      ? error.message
      : 'the server failed to handle the request. Its log has the cause.',
    ...(error instanceof UnprocessableError && error.facts),
  };
}

/** Replies to any error as RFC 9457 lays out. */
export function replyWithProblem(log: Logger): ErrorRequestHandler {
  return (error: Error, request, response, _next) => {
    if (request.socket.destroyed) return;
    const problem = problemOf(error);
    const { status } = problem;
    if (status >= 500) log.error(error, `${request.method} ${request.path} failed`);
    if (response.headersSent) return void response.destroy();
    // Discard the rest of a refused upload, so that its sender gets to read this reply.
    request.resume();
    if (status === 401) response.set('WWW-Authenticate', 'Bearer');
    response.status(status).type('application/problem+json').json(problem);
  };
}
