// Answers each order in turn.
import { parentPort } from 'node:worker_threads';
import { InputError, TooLargeError } from '@forewarn/contracts';
import { NameLimits } from './name-limits.ts';
import { reduceRequest, type Order, type Reduced } from './reduce.ts';

export type Answer = Reduced | { refusal: string; tooLarge: boolean };

const limits = new Map<string, NameLimits>();

function answer(order: Order): Answer {
  for (const [monitor, names] of limits) if (!names.age(Date.now())) limits.delete(monitor);
  if (!limits.has(order.monitor)) limits.set(order.monitor, new NameLimits());
  const names = limits.get(order.monitor)!;
  names.age(Date.now());
  try {
    return reduceRequest(order, names, Date.now() / 1000);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { refusal: error.message, tooLarge: error instanceof TooLargeError };
  }
}

parentPort!.on('message', (order: Order) => parentPort!.postMessage(answer(order)));
