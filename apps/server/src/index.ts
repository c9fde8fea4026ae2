export { isDataFolder } from './data-folder.ts';
export { startPlatform, type Platform, type ServeOptions } from './platform.ts';
export { restore } from './restore.ts';
export { workUntil } from './stand-alone-worker.ts';
