export { expose, moving, type Emit } from './expose.ts';
export { freeBuffer, shared } from './memory.ts';
export { ThreadPool } from './pool.ts';
export { poolSize } from './pool-size.ts';
export { Thread, type CallOptions } from './thread.ts';
