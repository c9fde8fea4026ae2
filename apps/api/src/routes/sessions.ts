import { callerSchema, signInLinkSchema } from '@forewarn/contracts';
import { createSignInLink } from '@forewarn/store';
import { get, post, type Route, type Services } from '../route.ts';

export function sessionRoutes({ db, publicUrl }: Services): Route[] {
  return [
    get(
      '/session',
      {
        summary: "Get the name and scopes of the caller's token",
        scope: 'read',
        reply: callerSchema,
      },
      async ({ token: { name, scopes } }) => ({ name, scopes }),
    ),
    post(
      '/session/links',
      {
        summary: 'Make a one-time link that signs in to the console',
        scope: 'read',
        reply: signInLinkSchema,
        status: 201,
      },
      ({ token, request }) =>
        createSignInLink(db, token, publicUrl ?? `http://${request.get('Host')}`),
    ),
  ];
}
