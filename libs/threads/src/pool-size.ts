/** Each holds a task's data in memory, and more than this would wait for memory or the disk. */
const MAX_THREADS = 8;

/**
 * How many threads to spread `tasks` over, given `cores` to use. A thread takes time to start and to
 * warm up, so `worth` is how many of them the work would repay.
 */
export const poolSize = (cores: number, tasks: number, worth: number = Infinity): number =>
  Math.max(1, Math.min(cores, MAX_THREADS, tasks, Math.floor(worth)));
