import { defineConfig } from 'vite';

export default defineConfig({
  logLevel: 'warn',
  resolve: { tsconfigPaths: true },
  // The server puts a new nonce in its place for each request.
  html: { cspNonce: 'STYLE_NONCE' },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    license: { fileName: 'assets/licences.md' },
    // The content security policy takes no fonts from data URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 2500,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
