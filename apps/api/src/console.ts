// Serves the built console: its files, and its one page under every URL that it routes itself.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { packageFile } from '@forewarn/store';
import express, { Router } from 'express';
import { requireOwnSite } from './hosts.ts';
import type { Services } from './route.ts';

/** The nonce is for the style sheet that the component library makes of its theme. */
const policy = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

export function consoleRouter({ publicUrl }: Services): Router {
  return Router()
    .use(
      '/assets',
      express.static(packageFile('dist/console/assets'), { immutable: true, maxAge: '1y' }),
    )
    .get(/^(?!\/(api|v1|assets)(\/|$))/, async (request, response, next) => {
      // A caller with a token has left out /api/v1, and is better told so.
      if (/^Bearer /i.test(request.get('Authorization') ?? '')) return next();
      requireOwnSite(request, publicUrl);
      const nonce = randomBytes(16).toString('base64');
      const page = await readFile(packageFile('dist/console/index.html'), 'utf8');
      response
        .set({ 'Content-Security-Policy': policy(nonce), 'Referrer-Policy': 'same-origin' })
        .send(page.replaceAll('STYLE_NONCE', nonce));
    });
}
