import {
  expect,
  expectAccessible,
  expectRefusal,
  follow,
  press,
  signIn,
  test,
} from './fixtures.ts';

const heading = (page) => page.getByRole('heading', { level: 1 });

test('the link that serve prints signs in once, to a cookie that scripts cannot read', async ({
  page,
  context,
  site,
  faults,
}) => {
  const [, link] = /Open the console: (\S+)/.exec(site.server.output());
  await page.goto(link);
  await expect(heading(page)).toHaveText('Home');
  expect(page.url()).toBe(`${site.url}/`);
  expect(await context.cookies()).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }]);

  await press(page, 'Sign out');
  await expect(heading(page)).toHaveText('Sign in to Forewarn');
  expect(await context.cookies()).toEqual([]);
  await page.goto(link);
  await expect(page.getByRole('alert')).toContainText('This link has been used');
  await expectAccessible(page);
  // The link is refused, and so is any call that was under way at the signing out.
  expect([...new Set(faults.splice(0))]).toEqual([expect.stringContaining('status of 401')]);
});

test('a token signs in to the page that was asked for, with its scopes, until it is revoked', async ({
  page,
  site,
  faults,
}) => {
  const { token } = await site.client.createToken({ name: 'viewer', scopes: ['read'] });
  await page.goto('/sweeps');
  await page.getByRole('textbox', { name: 'Token' }).fill(token);
  await page.keyboard.press('Enter');
  await expect(page.getByText('No sweeps yet')).toBeVisible();
  await expect(page.getByText('viewer')).toBeVisible();
  await expect(page.getByRole('button', { name: 'New sweep' })).toBeDisabled();

  await site.client.revokeToken('viewer');
  await expect(heading(page)).toHaveText('Sign in to Forewarn');
  expect(faults.splice(0).filter((text) => !text.includes('status of 401'))).toEqual([]);
});

test('an empty install names its next step, and each page says what it lacks', async ({
  page,
  site,
  faults,
}) => {
  await signIn(page, site.client);
  await expect(page.getByRole('link', { name: 'Upload a dataset' })).toBeVisible();
  await expectAccessible(page);
  for (const [section, text] of Object.entries({
    Live: 'Send it telemetry',
    Incidents: 'No incidents',
    Datasets: 'No datasets yet',
    Experiments: 'No experiments yet',
    Models: 'No models yet',
  })) {
    await follow(page.getByRole('navigation'), section);
    await expect(page.getByText(text)).toBeVisible();
    await expectAccessible(page);
  }
  await page.goto('/models/none');
  await expect(page.getByRole('alert')).toContainText('There is no model "none"');
  await expectRefusal(faults, 404);
});

test('the keyboard reaches pages and dialogs, and the theme is remembered', async ({
  page,
  site,
}) => {
  await signIn(page, site.client);
  await page.goto('/');
  await expect(heading(page)).toBeVisible();
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  await keys('Tab');
  await expect(page.getByRole('link', { name: 'Skip to the content' })).toBeFocused();
  await keys('Tab', 'Tab', 'Tab', 'Tab', 'Enter');
  await expect(page.getByRole('heading', { name: 'Datasets' })).toBeFocused();
  const upload = page.getByRole('button', { name: 'Upload a dataset' });
  await expect(upload).toBeEnabled();
  await keys('Tab');
  await expect(upload).toBeFocused();
  await keys('Enter');
  await expect(page.getByRole('dialog').getByLabel('Name')).toBeFocused();
  await expectAccessible(page);
  await keys('Escape');
  await expect(upload).toBeFocused();

  await press(page, 'Use the dark theme');
  await page.reload();
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(16, 18, 23)');
});

test('the content security policy stops a script that gets into the page', async ({
  page,
  site,
  faults,
}) => {
  await signIn(page, site.client);
  await page.evaluate(() => {
    const script = Object.assign(document.createElement('script'), { text: 'window.ran = true' });
    document.body.append(script);
  });
  expect(await page.evaluate(() => 'ran' in window)).toBe(false);
  await expect
    .poll(() => faults.splice(0))
    .toEqual([expect.stringMatching(/Content Security Policy/)]);
});

test('a server that stops answering is reported, and the session outlasts its restart', async ({
  page,
  site,
  faults,
}) => {
  await signIn(page, site.client);
  await expect(page.getByRole('cell', { name: 'starter' })).toBeVisible();
  await site.stop();
  await expect(page.getByRole('alert')).toContainText('may no longer be true');
  await site.start(1);
  await expect(page.getByRole('alert')).toHaveCount(0);
  await expect(page.getByRole('cell', { name: 'starter' })).toBeVisible();
  expect(faults.splice(0).filter((text) => !text.startsWith('Failed to load resource'))).toEqual(
    [],
  );
});
