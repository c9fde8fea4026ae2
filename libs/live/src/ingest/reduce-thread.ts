// Reduces OTLP requests, and keeps each monitor's limits on names between them.
import { expose } from '@forewarn/threads';
import { NameLimits } from './name-limits.ts';
import { reduceRequest, type Order, type Reduced } from './reduce.ts';

const limits = new Map<string, NameLimits>();

function reduce(order: Order): Reduced {
  for (const [monitor, names] of limits) if (!names.age(Date.now())) limits.delete(monitor);
  if (!limits.has(order.monitor)) limits.set(order.monitor, new NameLimits());
  const names = limits.get(order.monitor)!;
  names.age(Date.now());
  return reduceRequest(order, names, Date.now() / 1000);
}

export default expose({ reduce });
