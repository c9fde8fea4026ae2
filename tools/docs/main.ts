// Writes the config reference from the schema: `npx nx run docs:config`.
import { writeFileSync } from 'node:fs';
import { CONFIG_PAGE, configPage } from './config-page.ts';

writeFileSync(CONFIG_PAGE, await configPage());
