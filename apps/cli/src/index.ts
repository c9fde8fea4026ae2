// What the benchmarks share with the commands, so that both read configs and print figures alike.
export { readConfigOptions, withConfigOptions } from './config-options.ts';
export { formatReliability } from './details-table.ts';
export { formatEstimate, formatFigure } from './figures-table.ts';
export { formatTable } from './table.ts';
