import {
  importanceSchema,
  leaderboardRowSchema,
  logEntrySchema,
  sweepSchema,
  writtenSweepRequestSchema,
  type Importance,
  type LeaderboardRow,
  type LogEntry,
  type Sweep,
  type SweepRequest,
} from '@forewarn/contracts';
import type { Newest, Transport } from './transport.ts';

export interface SweepCalls {
  submitSweep(request: SweepRequest): Promise<Sweep>;
  getSweep(id: string): Promise<Sweep>;
  /** What `submitSweep` takes to run it again. */
  getSweepRequest(id: string): Promise<SweepRequest>;
  getImportance(id: string): Promise<Importance>;
  listSweeps(filter?: Newest & { status?: Sweep['status'] }): Promise<Sweep[]>;
  cancelSweep(id: string): Promise<Sweep>;
  retrySweep(id: string): Promise<Sweep>;
  /** Best first. */
  getLeaderboard(id: string): Promise<LeaderboardRow[]>;
  getLeaderboardCsv(id: string): Promise<string>;
  getSweepLog(id: string, newest?: Newest): Promise<LogEntry[]>;
}

const at = (id: string): string => `/sweeps/${encodeURIComponent(id)}`;

export function sweepCalls({ call, list, post, send }: Transport): SweepCalls {
  return {
    submitSweep: (request) => post(sweepSchema, '/sweeps', request),
    getSweep: (id) => call(sweepSchema, at(id)),
    getSweepRequest: (id) => call(writtenSweepRequestSchema, `${at(id)}/request`),
    getImportance: (id) => call(importanceSchema, `${at(id)}/importance`),
    listSweeps: (filter) => list(sweepSchema, '/sweeps', filter),
    cancelSweep: (id) => post(sweepSchema, `${at(id)}/cancel`, {}),
    retrySweep: (id) => post(sweepSchema, `${at(id)}/retry`, {}),
    getLeaderboard: (id) => list(leaderboardRowSchema, `${at(id)}/leaderboard`),
    getLeaderboardCsv: async (id) => (await send(`${at(id)}/leaderboard.csv`)).text(),
    getSweepLog: (id, newest) => list(logEntrySchema, `${at(id)}/logs`, newest),
  };
}
