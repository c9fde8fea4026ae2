import { createClient } from '@forewarn/client';
import { DEFAULT_MONITOR, InputError, parseInput } from '@forewarn/contracts';
import { readMapping } from '@forewarn/dataset';
import { otlpSender, sendPlayback, readPlayback } from '@forewarn/replay';
import { formatTime } from '@forewarn/telemetry';
import { z } from 'zod';
import { ProgressDisplay } from './progress.ts';
import { findServer } from '@forewarn/server/discovery';
import { printResult, type JsonOption } from './server/result.ts';
import { printable } from './table.ts';

interface Options extends JsonOption {
  to?: string;
  speed: string;
  batchSeconds: string;
  mapping?: string;
  now?: boolean;
  flush: boolean;
}

const SPEED = 'give a number above 0, such as 10, or max';
const toSchema = z.url({ protocol: /^https?$/, error: 'give an http or https address' }).optional();
const speedSchema = z.coerce.number(SPEED).positive(SPEED);
const batchSchema = z.coerce.number().pipe(z.int().min(1).max(600));

export async function replay(path: string, options: Options): Promise<void> {
  const to = parseInput(toSchema, options.to, '--to');
  const speed =
    options.speed === 'max' ? Infinity : parseInput(speedSchema, options.speed, '--speed');
  const batchSeconds = parseInput(batchSchema, options.batchSeconds, '--batch-seconds');
  const [, url, route = '', monitor = DEFAULT_MONITOR] =
    /^(.+?)(\/monitors\/([^/]+))?\/*$/.exec(to ?? '') ?? [];
  const server = findServer(url);

  const playback = await readPlayback(path, {
    batchSeconds,
    ...(options.mapping && { mapping: await readMapping(options.mapping) }),
  });
  for (const note of playback.notes) console.error(printable(`note: ${path}: ${note}`));

  const { send, delivery } = otlpSender({ ...server, url: server.url + route });
  const display = new ProgressDisplay();
  const shiftSeconds = await sendPlayback(playback, send, {
    speed,
    now: options.now,
    onProgress: (progress) => display.update('replay', progress),
  }).finally(() => display.stop());
  if (options.flush) await createClient(server).flushMonitor(monitor);

  const until = formatTime(playback.endsSeconds.at(-1)! + shiftSeconds);
  printResult(
    options,
    { monitor, until, shiftSeconds, ...delivery },
    `Monitor ${monitor} took ${delivery.accepted} points, log lines and spans, up to ${until}.`,
  );
  if (delivery.rejected > 0)
    throw new InputError(
      `${delivery.rejected} more were rejected (${delivery.reason ?? 'no reason given'}). ` +
        'A monitor takes only times after those it has seen: replay to a new monitor, with a lateness of at least --batch-seconds.',
    );
}
