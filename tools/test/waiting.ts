/**
 * The options for `vi.waitFor` and `vi.waitUntil`. The timeout only ends a test that hangs, so it is
 * far above what a very busy machine needs.
 */
export const WAITING = { timeout: 300_000, interval: 50 };
