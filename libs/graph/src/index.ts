export { adjacencyReader, type Adjacency } from './adjacency.ts';
export { correlationEdges } from './correlation.ts';
export { hybridGraph } from './hybrid.ts';
export { traceSupport } from './trace-support.ts';
