import {
  callerSchema,
  signInLinkSchema,
  signInReplySchema,
  type Caller,
  type SignInLink,
  type SignInReply,
  type SignInRequest,
} from '@forewarn/contracts';
import type { Transport } from './transport.ts';

export interface SessionCalls {
  /** The name and scopes of the token in use. */
  getCaller(): Promise<Caller>;
  /** A one-time link that signs a browser in to the console, as the token in use. */
  createSignInLink(): Promise<SignInLink>;
  /** For the console's own page, like `signOut`. */
  signIn(request: SignInRequest): Promise<SignInReply>;
  signOut(): Promise<void>;
}

export function sessionCalls({ call, post, remove }: Transport): SessionCalls {
  return {
    getCaller: () => call(callerSchema, '/session'),
    createSignInLink: () => post(signInLinkSchema, '/session/links', {}),
    signIn: (request) => post(signInReplySchema, '/session', request),
    signOut: () => remove('/session'),
  };
}
