import { parseInput, type Scope } from '@forewarn/contracts';
import type { Pipeline, StageQueue } from '@forewarn/orchestration';
import type { ArtifactStore, Database, KnownToken, Queries } from '@forewarn/store';
import type { Request, Response } from 'express';
import type { Logger } from 'pino';
import { z } from 'zod';

export interface Services {
  db: Database;
  artifacts: ArtifactStore;
  queue: StageQueue;
  pipeline: Pipeline;
  scratchDir: string;
  log: Logger;
  /** Aborts when the server begins to stop. */
  stopping?: AbortSignal;
  /** Where people reach the server, if that was stated. */
  publicUrl?: string;
  /** For each token. */
  requestsPerSecond?: number;
}

interface Schemas {
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
}

/** All that OpenAPI says of a call. */
interface Spec extends Schemas {
  summary: string;
  scope: Scope;
  /** The media types of a body that is not JSON, which the handler reads by itself. */
  upload?: string[];
  /** The schema of a JSON reply; the media type of one that the handler sends; null for a 204. */
  reply: z.ZodType | string | null;
  /** Of a successful reply. 200 unless given. */
  status?: number;
  /** It may reply 202 with a job, to be called again when that has succeeded. */
  mayWait?: boolean;
}

export interface Call {
  /** The name of the caller's token. */
  actor: string;
  token: KnownToken;
  request: Request;
  response: Response;
  /**
   * Runs `change` in a transaction, once per Idempotency-Key. `content` stands for a body that is
   * not JSON when a repeat is compared with the first call.
   */
  commit<T extends object>(change: (tx: Queries) => Promise<T>, content?: string): Promise<T>;
}

type Parsed<S extends Schemas> = { [Part in keyof Schemas & keyof S]: z.output<S[Part]> };

type Reply<S extends Spec> = S['reply'] extends z.ZodType<infer T extends object> ? T : void;

export interface Route extends Spec {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  path: string;
  /** Returns the JSON reply, or nothing if it has replied by itself. */
  handle(call: Call): Promise<object | void>;
}

const nothing = z.strictObject({});

function define(method: Route['method']) {
  return <S extends Spec>(
    path: string,
    spec: S,
    handle: (call: Call & Parsed<S>) => Promise<Reply<S>>,
  ): Route => ({
    ...spec,
    method,
    path,
    handle(call) {
      const { params, query, body = {} } = call.request;
      const parsed = {
        params: parseInput(spec.params ?? nothing, { ...params }, 'path'),
        query: parseInput(spec.query ?? nothing, query, 'query'),
        body: spec.body && parseInput(spec.body, body, 'body'),
      };
      return handle({ ...call, ...(parsed as Parsed<S>) });
    },
  });
}

export const get = define('get');
export const post = define('post');
export const put = define('put');
export const patch = define('patch');
export const del = define('delete');
