// Any site can point a name of its own at this server's address (DNS rebinding), and a browser then
// lets that site's pages call it. So browsers are served only under names that are the server's.
import { isIP } from 'node:net';
import type { Request } from 'express';
import { HttpError } from './problems.ts';

export function isOwnHost({ hostname = '' }: Request, publicUrl: string | undefined): boolean {
  const name = hostname.toLowerCase();
  return (
    name === 'localhost' ||
    isIP(name.replace(/^\[(.*)\]$/, '$1')) !== 0 ||
    name === (publicUrl && new URL(publicUrl).hostname)
  );
}

/** Refuses a request that names a foreign host, or that a page of another origin sent. */
export function requireOwnSite(request: Request, publicUrl: string | undefined): void {
  if (!isOwnHost(request, publicUrl))
    throw new HttpError(
      403,
      `the console is not served as "${request.hostname}". Open it by its IP address or as localhost, ` +
        "or set the server's FOREWARN_PUBLIC_URL to the address that people use.",
    );
  const origin = request.get('Origin');
  const host = request.get('Host');
  const own = [`http://${host}`, `https://${host}`, publicUrl && new URL(publicUrl).origin];
  if (origin !== undefined && !own.includes(origin))
    throw new HttpError(
      403,
      `a page of ${origin} may not use the console's session. If that is where people reach ` +
        'this server, set its FOREWARN_PUBLIC_URL to it.',
    );
}
