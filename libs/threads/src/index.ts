export { expose, type Emit } from './expose.ts';
export { Thread, type CallOptions } from './thread.ts';
