// What the package exports as "forewarn/client".
import { backtestCalls, type BacktestCalls } from './backtests.ts';
import { datasetCalls, type DatasetCalls } from './datasets.ts';
import { experimentCalls, type ExperimentCalls } from './experiments.ts';
import { incidentCalls, type IncidentCalls } from './incidents.ts';
import { monitorCalls, type MonitorCalls } from './monitors.ts';
import { modelCalls, type ModelCalls } from './models.ts';
import { sessionCalls, type SessionCalls } from './sessions.ts';
import { sweepCalls, type SweepCalls } from './sweeps.ts';
import { operationCalls, type OperationCalls } from './operations.ts';
import { createTransport, type Connection, type PageConnection } from './transport.ts';

export type * from '@forewarn/contracts';
export {
  RefusedError,
  UnreachableError,
  type Connection,
  type PageConnection,
} from './transport.ts';

/** The API's calls. Lists are newest first, and whole unless given a `limit`. */
export type Client = DatasetCalls &
  ExperimentCalls &
  SweepCalls &
  ModelCalls &
  MonitorCalls &
  BacktestCalls &
  IncidentCalls &
  OperationCalls &
  SessionCalls;

export function createClient(connection: Connection | PageConnection): Client {
  const transport = createTransport(connection);
  return {
    ...datasetCalls(transport),
    ...experimentCalls(transport),
    ...sweepCalls(transport),
    ...modelCalls(transport),
    ...monitorCalls(transport),
    ...backtestCalls(transport),
    ...incidentCalls(transport),
    ...operationCalls(transport),
    ...sessionCalls(transport),
  };
}
