import {
  dismissalSchema,
  incidentIdSchema,
  incidentLabelSchema,
  incidentQuerySchema,
  incidentRequestSchema,
  incidentSchema as reply,
  pageSchema,
} from '@forewarn/contracts';
import {
  addIncident,
  confirmIncident,
  dismissIncident,
  getIncident,
  listIncidents,
} from '@forewarn/live';
import { z } from 'zod';
import { get, post, type Route, type Services } from '../route.ts';

const params = z.object({ id: incidentIdSchema });
const scope = 'submit';

export function incidentRoutes({ db }: Services): Route[] {
  return [
    get(
      '/incidents',
      {
        summary: 'List incidents',
        scope: 'read',
        query: incidentQuerySchema,
        reply: pageSchema(reply),
      },
      (call) => listIncidents(db, call.query),
    ),
    post(
      '/incidents',
      {
        summary: 'Add an incident that raised no alarm',
        scope,
        body: incidentRequestSchema,
        reply,
        status: 201,
      },
      (call) => call.commit((tx) => addIncident(tx, call.body, call.actor)),
    ),
    get('/incidents/:id', { summary: 'Get an incident', scope: 'read', params, reply }, (call) =>
      getIncident(db, call.params.id),
    ),
    post(
      '/incidents/:id/confirm',
      {
        summary: 'Confirm an incident, or correct it',
        scope,
        params,
        body: incidentLabelSchema,
        reply,
      },
      (call) => call.commit((tx) => confirmIncident(tx, call.params.id, call.body, call.actor)),
    ),
    post(
      '/incidents/:id/dismiss',
      {
        summary: 'Dismiss an incident as a false alarm',
        scope,
        params,
        body: dismissalSchema,
        reply,
      },
      (call) => call.commit((tx) => dismissIncident(tx, call.params.id, call.body, call.actor)),
    ),
  ];
}
