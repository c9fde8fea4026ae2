// An alarm that is on, and the faults in it. Times are Unix seconds, and nothing here counts in a
// model's own steps, so one model can hand an alarm to another.
import { z } from 'zod';

const faultSchema = z.strictObject({
  /** When it was first warned of. It identifies the fault, whose service may be corrected. */
  sinceSeconds: z.number(),
  service: z.string(),
  /** Whether the signs call for a page. See `isPaging` for whether one is on. */
  isCritical: z.boolean(),
  /** How much longer its page stays on once they no longer do. */
  pageLeftSeconds: z.number().default(0),
  /** The last time that the model itself ranked it first, and its score then. */
  ledSeconds: z.number(),
  score: z.number(),
  /** The furthest that its service has moved, and the last time that it was not calm. */
  peakMovement: z.number(),
  movedSeconds: z.number(),
  /** The last time that its service, and the entry services, could be seen. */
  seenSeconds: z.number(),
  /** Until this time, windows hold too little of it to show a recovery. */
  doubtedSeconds: z.number(),
  /** How long it has been kept open while the model saw nothing wrong. */
  heldSeconds: z.number(),
  /** The level that another model gave it, while this one has yet to see as much. */
  inherited: z.enum(['warning', 'critical']).nullable(),
});
export type Fault = z.output<typeof faultSchema>;

export const isPaging = (fault: Fault): boolean => fault.isCritical || fault.pageLeftSeconds > 0;

export const alarmSchema = z.strictObject({
  raisedSeconds: z.number(),
  /** The one that predictions name comes first. */
  faults: z.array(faultSchema).min(1),
  /** At the last decision that nothing was hidden from. */
  risk: z.number().nullable(),
  /** The services that are not calm: since when, and their movements over the last window. */
  moving: z.array(
    z.strictObject({ service: z.string(), sinceSeconds: z.number(), recent: z.array(z.number()) }),
  ),
  /** Whether the entry services moved during it, and have been seen to calm down since. */
  haveUsersRecovered: z.boolean(),
  /** The services that could not be seen when it was raised, and the last time that was still so. */
  unseenAtFirst: z.array(z.strictObject({ service: z.string(), lastSeconds: z.number() })),
  /** The service that the model would put first instead, and since when. */
  challenger: z.strictObject({ service: z.string(), sinceSeconds: z.number() }).nullable(),
});
export type Alarm = z.output<typeof alarmSchema>;

export const newFault = (service: string, timeSeconds: number): Fault => ({
  sinceSeconds: timeSeconds,
  service,
  isCritical: false,
  pageLeftSeconds: 0,
  ledSeconds: timeSeconds,
  score: 0,
  peakMovement: 0,
  movedSeconds: timeSeconds,
  seenSeconds: timeSeconds,
  doubtedSeconds: 0,
  heldSeconds: 0,
  inherited: null,
});

export const newAlarm = (fault: Fault): Alarm => ({
  raisedSeconds: fault.sinceSeconds,
  faults: [fault],
  risk: null,
  moving: [],
  haveUsersRecovered: false,
  unseenAtFirst: [],
  challenger: null,
});
