import { expect, test } from 'vitest';
import { forConsole } from '../src/widgets/server-words.ts';

const ID = '0b7e3c52-91aa-4c0e-8d11-5f2a6c9e7b40';

test.each([
  [
    'there is no monitor "a". See "forewarn monitor list", or make it with "forewarn monitor create".',
    'there is no monitor "a".',
  ],
  [
    'monitor "a" notifies "b". Change that first, with "forewarn monitor set".',
    'monitor "a" notifies "b". Change that first.',
  ],
  [
    'it needs a tenant (401). Give it as the header X-Scope-OrgID, with --header.',
    'it needs a tenant (401). Give it as the header X-Scope-OrgID.',
  ],
  [
    'no entry service is known. Name one with --entry-service',
    'no entry service is known. Name one',
  ],
  [`there is no incident ${ID}. See "forewarn incident list".`, 'there is no such incident.'],
  [`experiment ${ID} has failed.\nRetry it.`, 'experiment 0b7e3c52 has failed.\nRetry it.'],
  ['it is missing. Retire a--b or "--odd".', 'it is missing. Retire a--b or "--odd".'],
])('the console words %j for itself', (given, shown) => {
  expect(forConsole(given)).toBe(shown);
});
