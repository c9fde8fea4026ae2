import type { Edge, ServiceGraph } from '@forewarn/contracts';

export interface Call {
  caller: string;
  callee: string;
}

const endsOf = ({ from, to }: Pick<Edge, 'from' | 'to'>): string => `${to}\0${from}`;

/** LTFP's Eq. 8: the greater of the fitted edges and the known calls, which count both ways. */
export function hybridGraph(calls: Call[], fitted: Edge[]): ServiceGraph {
  const correlations = new Map(fitted.map((edge) => [endsOf(edge), edge.weight]));
  // The later of two edges with the same ends is kept, so services that call each other get both marks.
  const known = [
    ...calls.map(({ caller, callee }) => ({ from: caller, to: callee })),
    ...calls.map(({ caller, callee }) => ({ from: callee, to: caller, fromCallee: true as const })),
  ].map((ends): Edge => {
    const correlation = correlations.get(endsOf(ends));
    return { ...ends, weight: 1, source: 'dependency', ...(correlation && { correlation }) };
  });
  const edges = new Map([...fitted, ...known].map((edge) => [endsOf(edge), edge]));
  return { edges: [...edges.keys()].toSorted().map((key) => edges.get(key)!) };
}
