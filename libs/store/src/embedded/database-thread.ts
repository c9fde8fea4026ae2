import { expose } from '@forewarn/threads';
import { DROP_CHANGE_LOGS } from './change-log.ts';
import { startGateway } from './gateway.ts';
import { openPglite } from './pglite.ts';
import { startUpkeep } from './upkeep.ts';

let close: () => Promise<void>;

/** Serves the database in `dir` until closed, and returns its URL. */
async function open(dir: string): Promise<string> {
  const db = await openPglite(dir);
  await db.exec(DROP_CHANGE_LOGS);
  const gateway = await startGateway(db);
  const upkeep = startUpkeep(gateway);
  close = async () => {
    await upkeep.close();
    await gateway.close();
    await db.close();
  };
  return gateway.url;
}

export default expose({ open, close: () => close() });
