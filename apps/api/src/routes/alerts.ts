import {
  alertQuerySchema,
  alertSchema,
  alertTargetRequestSchema,
  alertTargetSchema,
  nameSchema,
  pageQuerySchema,
  pageSchema,
} from '@forewarn/contracts';
import {
  deleteTarget,
  listAlerts,
  listTargets,
  resumeTarget,
  setTarget,
  testTarget,
} from '@forewarn/live';
import { z } from 'zod';
import { del, get, post, put, type Route, type Services } from '../route.ts';

const params = z.object({ name: nameSchema });

export function alertRoutes({ db, publicUrl }: Services): Route[] {
  return [
    get(
      '/alerts',
      {
        summary: 'List alerts',
        scope: 'read',
        query: alertQuerySchema,
        reply: pageSchema(alertSchema),
      },
      (call) => listAlerts(db, call.query),
    ),
    get(
      '/alert-targets',
      {
        summary: 'List alert targets, without their secrets',
        scope: 'read',
        query: pageQuerySchema,
        reply: pageSchema(alertTargetSchema),
      },
      (call) => listTargets(db, call.query),
    ),
    put(
      '/alert-targets/:name',
      {
        summary: 'Make or replace an alert target',
        scope: 'admin',
        params,
        body: alertTargetRequestSchema,
        reply: alertTargetSchema,
      },
      (call) => call.commit((tx) => setTarget(tx, call.params.name, call.body)),
    ),
    post(
      '/alert-targets/:name/test',
      {
        summary: 'Send a target a test alert, which resolves by itself',
        scope: 'admin',
        params,
        reply: alertTargetSchema,
      },
      ({ params: { name }, actor, request }) =>
        testTarget(db, name, { actor, link: publicUrl ?? `http://${request.get('Host')}` }),
    ),
    post(
      '/alert-targets/:name/resume',
      {
        summary: 'Send alerts again to a target that a restore suspended',
        scope: 'admin',
        params,
        reply: alertTargetSchema,
      },
      (call) => call.commit((tx) => resumeTarget(tx, call.params.name)),
    ),
    del(
      '/alert-targets/:name',
      {
        summary: 'Delete an alert target, with what is waiting for it',
        scope: 'admin',
        params,
        reply: null,
      },
      (call) => db.$transaction((tx) => deleteTarget(tx, call.params.name)),
    ),
  ];
}
