// Fits the libraries to the content security policy. It must load before any schema is made.
import { z } from 'zod';

z.config({ jitless: true });

export const styleNonce: string = document.querySelector<HTMLMetaElement>(
  'meta[property=csp-nonce]',
)!.nonce;

// Where the dialogs' scroll lock looks for it.
Object.assign(globalThis, { __webpack_nonce__: styleNonce });
