import { folderWith } from '@forewarn/test/folders.ts';
import { expect, test } from 'vitest';
import { runCli } from '@forewarn/servers/cli.ts';

test('the demo promotes a model that warns of an unseen incident, and a second run reuses it', async () => {
  const cwd = folderWith();
  const options = { cwd, env: { PATH: process.env.PATH, XDG_STATE_HOME: folderWith() } };
  const demo = () => runCli('demo --exit --port 0', options);
  const { code, stdout, stderr } = await demo();
  expect(code, stderr).toBe(0);
  expect(stdout).toContain('None of this data is real');
  expect(stdout).toContain('simulated-shop version 1 is in production');
  expect(stdout).toMatch(/(WARNING|CRITICAL): suspect payment .*lead time [1-9]\d+ s/);
  expect(await demo()).toMatchObject({
    code: 0,
    stdout: stdout.slice(stdout.indexOf('simulated-shop version 1')),
  });
});
