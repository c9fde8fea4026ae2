import { createRequire } from 'node:module';
import * as contracts from '@forewarn/contracts';
import { z } from 'zod';
import {
  createDocument,
  createSchema,
  type CreateDocumentOptions,
  type SchemaResult,
  type ZodOpenApiOperationObject,
  type ZodOpenApiPathsObject,
  type ZodOpenApiRequestBodyObject,
  type ZodOpenApiResponsesObject,
} from 'zod-openapi';
import type { Route } from './route.ts';

type JsonSchema = SchemaResult['schema'];
type Components = SchemaResult['components'];

/** Written out in place, since a request may leave out defaults that a reply of that name has. */
const inputSchema = (schema: z.ZodType): JsonSchema =>
  createSchema(schema, { io: 'input', opts: OPTIONS }).schema;

const OPTIONS: CreateDocumentOptions = {
  override({ zodSchema, jsonSchema }) {
    // A number in a path or a query is coerced from text, and then piped to its real schema.
    if (zodSchema instanceof z.ZodPipe && jsonSchema.type === 'number')
      Object.assign(jsonSchema, inputSchema(zodSchema.out as z.ZodType));
  },
};

/** The parts of `schema` that have a name in the contracts. */
function namedParts(schema: z.ZodType): Record<string, z.ZodType> {
  const parts = new Set<unknown>();
  z.toJSONSchema(schema, { override: ({ zodSchema }) => void parts.add(zodSchema) });
  const named: Record<string, z.ZodType> = {};
  for (const [name, part] of Object.entries(contracts))
    if (part instanceof z.ZodObject && parts.has(part) && name.endsWith('Schema'))
      named[name[0]!.toUpperCase() + name.slice(1, -'Schema'.length)] = part;
  return named;
}

/** Adds the named parts of a reply to `components`, and refers to them there. */
function replySchema(reply: z.ZodType, components: Components): JsonSchema {
  const created: SchemaResult = JSON.parse(
    JSON.stringify(createSchema(reply, { schemaComponents: namedParts(reply) })),
    // A later release may add keys, which a generated client should let pass.
    (key, value) => (key === 'additionalProperties' && value === false ? undefined : value),
  );
  Object.assign(components, created.components);
  return created.schema;
}

function requestBody({ body, upload }: Route): ZodOpenApiRequestBodyObject | undefined {
  if (body) return { content: { 'application/json': { schema: inputSchema(body) } } };
  const file = { schema: { type: 'string', format: 'binary' } } as const;
  return upload && { content: Object.fromEntries(upload.map((type) => [type, file])) };
}

function responses(
  { reply, status = 200, mayWait }: Route,
  components: Components,
): ZodOpenApiResponsesObject {
  const json = (schema: z.ZodType, type = 'application/json') => ({
    [type]: { schema: replySchema(schema, components) },
  });
  const content = reply && (typeof reply === 'string' ? { [reply]: {} } : json(reply));
  return {
    ...(content
      ? { [status]: { description: 'Success', content } }
      : { 204: { description: 'Done' } }),
    ...(mayWait && {
      202: { description: 'Waiting for a job', content: json(contracts.pendingSchema) },
    }),
    default: {
      description: 'An error',
      content: json(contracts.problemSchema, 'application/problem+json'),
    },
  };
}

const postHeaders = z.object({ 'Idempotency-Key': z.string().max(255).optional() });

function operation(route: Route, components: Components): ZodOpenApiOperationObject {
  const { method, path, scope, params, query } = route;
  return {
    operationId: `${method}${path}`
      .replaceAll(':', 'by/')
      .replaceAll(/\W(\w)/g, (_, letter: string) => letter.toUpperCase()),
    tags: [path.split('/')[1]!],
    summary: route.summary,
    description: `Needs a token with the scope \`${scope}\`.`,
    security: [{ token: [scope] }],
    requestParams: {
      ...(params && { path: params }),
      ...(query && { query }),
      ...(method === 'post' && { header: postHeaders }),
    },
    requestBody: requestBody(route),
    responses: responses(route, components),
  };
}

/** The OpenAPI 3.1 document of the very routes that are served. */
export function describeApi(routes: Route[]): object {
  const { version, description } = createRequire(import.meta.url)('forewarn/package.json');
  const schemas: Components = {};
  const paths: ZodOpenApiPathsObject = {};
  for (const route of routes)
    (paths[route.path.replaceAll(/:(\w+)/g, '{$1}')] ??= {})[route.method] = operation(
      route,
      schemas,
    );
  return createDocument(
    {
      openapi: '3.1.0',
      info: { title: 'Forewarn', version, description },
      servers: [{ url: '/api/v1' }],
      paths,
      components: {
        schemas,
        securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      },
    },
    OPTIONS,
  );
}
