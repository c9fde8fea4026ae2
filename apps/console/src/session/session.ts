// The half of the session's secret that is not in the cookie. Storage is by origin, port included.
import { createClient, type Client, type PageConnection } from '@forewarn/client';
import type { SignInRequest } from '@forewarn/contracts';

const KEY = 'forewarn-csrf-token';

export const hasSession = (): boolean => localStorage.getItem(KEY) !== null;

/** Made anew for each call, since another tab may have signed in again. */
export const api = (options?: Omit<PageConnection, 'url' | 'csrfToken'>): Client =>
  createClient({ url: location.origin, csrfToken: localStorage.getItem(KEY) ?? '', ...options });

export async function signIn(request: SignInRequest): Promise<void> {
  localStorage.setItem(KEY, (await api().signIn(request)).csrfToken);
}

/** Loads the page anew, so that nothing of the session stays in memory. */
export function forgetSession(): void {
  localStorage.removeItem(KEY);
  location.reload();
}

export async function signOut(): Promise<void> {
  await api().signOut();
  forgetSession();
}
