import type { ServiceGraph } from '@forewarn/contracts';
import { cumsum, group } from 'd3-array';

/** Service `i` attends along the edges from `offsets[i]` up to `offsets[i + 1]`, to itself first. */
export interface Adjacency {
  offsets: Int32Array;
  /** Positions among the services. */
  sources: Int32Array;
  weights: Float32Array;
  /** [edges, 2]: the weight among the known calls and among the correlations, of which it is the greater. */
  parts: Float32Array;
  /** 1 where the source is a known callee, -1 where it is a known caller, and otherwise 0. */
  directions: Int8Array;
}

/** Returns a function that narrows the graph to the services at hand. Results are kept per array. */
export function adjacencyReader(graph: ServiceGraph): (services: readonly string[]) => Adjacency {
  const incoming = group(graph.edges, (edge) => edge.to);
  const known = new WeakMap<readonly string[], Adjacency>();
  return (services) => {
    if (!known.has(services)) {
      const position = new Map(services.map((service, i) => [service, i]));
      const lists = services.map((service, self) => [
        { source: self, weight: 1, parts: [1, 1], direction: 0 },
        ...(incoming.get(service) ?? [])
          .filter(({ from }) => position.has(from))
          .map(({ from, weight, source, correlation = 0, fromCallee }) => ({
            source: position.get(from)!,
            weight,
            parts: source === 'dependency' ? [weight, correlation] : [0, weight],
            direction: source !== 'dependency' ? 0 : fromCallee ? 1 : -1,
          })),
      ]);
      known.set(services, {
        offsets: Int32Array.from([0, ...cumsum(lists.map((edges) => edges.length))]),
        sources: Int32Array.from(lists.flat(), ({ source }) => source),
        weights: Float32Array.from(lists.flat(), ({ weight }) => weight),
        parts: Float32Array.from(lists.flat().flatMap(({ parts }) => parts)),
        directions: Int8Array.from(lists.flat(), ({ direction }) => direction),
      });
    }
    return known.get(services)!;
  };
}
