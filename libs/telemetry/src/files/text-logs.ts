// Logs as plain lines: from kubectl, a container runtime's files, logcli, Grafana or a program itself.
import { basename } from 'node:path';
import { BadRecord } from '../bad-record.ts';
import { serviceOfPod } from '../pod-names.ts';
import { serviceOfLabels } from '../service-names.ts';
import { isLocalTime, timeReader } from '../times.ts';
import { parseSelector } from '../wire/prometheus.ts';
import { textOf } from './bytes.ts';
import type { FileSink } from './documents.ts';
import { INVALID_JSON } from './json-items.ts';
import { localClock } from './local-clock.ts';

/** More of a line than this is payload. */
const MAX_LINE_CHARACTERS = 1 << 16;
/** `kubectl logs --prefix` */
export const POD_PREFIX = /^\[pod\/([^/\]]+)\/[^\]]*\] ?/;
/** A node's `/var/log/pods` holds `<namespace>_<pod>_<uid>/<container>/0.log`. */
export const POD_LOG =
  /(?:^|[/\\])[^_/\\]+_([^_/\\]+)_[\da-f-]{32,36}[/\\][^/\\]+[/\\]\d+\.log[^/\\]*$/;
const TIME = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d(?::?\d\d)?\b| [+-]\d{4}\b)?`;
/** Grafana may put Unix milliseconds before it. */
const LEADING_TIME = new RegExp(`^(?:\\d{13}\\t)?(${TIME})[ \\t]?`);
/** The program's own time: after `[` or `level=info ts=`, or in its JSON. */
const OWN_TIME = new RegExp(
  `^\\{.*?"(?:time|timestamp|@timestamp|@t|ts)"\\s*:\\s*"?([^",}]+)|^\\S.{0,40}?(${TIME})`,
);
/** A runtime splits a long line into partial ones, P, and a final one, F. */
const CRI = /^(stdout|stderr) ([PF])(?::\S*)?(?: |$)/;
/** logcli's labels, which leave out those that all its lines share. */
const STREAM_LABELS = /^(\{(?:[\w.]+="(?:[^"\\]|\\.)*"(?:, )?)*\}) +/;
/** Grafana lists the labels that all lines share above them, as JSON. */
const COMMON_LABELS = /^Common labels: (\{.*\})$/;
/** The rest of a stack trace, which has times of its own under `--timestamps`. */
const CONTINUATION = /^(\t| {2})(?!\s*\[?(TRACE|DEBUG|INFO|WARN|ERROR|FATAL))|^Caused by: |^\s*$/;

/** The service that a log file is named for, if any. A node names them `<pod>_<namespace>_<container>-<id>.log`. */
export function serviceOfLogFile(file: string): string {
  const pod = POD_LOG.exec(file)?.[1];
  if (pod) return serviceOfPod(pod);
  const name = basename(file).toLowerCase();
  const stem = /^(.+?)_.+_.+-[\da-f]{64}\./.exec(name)?.[1] ?? name.split('.')[0]!;
  const plain = stem
    .replace(/[-_]?\d{4}-?\d\d-?\d\d.*/, '')
    .replace(/^logs?([-_]|$)|[-_]logs?$/g, '');
  return /^([^\p{L}].*|explore|all|out|output|stdout|stderr|(part)?[-_\d]*)$/u.test(plain)
    ? ''
    : serviceOfPod(plain);
}

const serviceIn = (selector: string): string => serviceOfLabels(parseSelector(selector) ?? {});

async function forEachLine(
  file: string,
  visit: (text: string, line: number) => void,
): Promise<void> {
  let [rest, line] = ['', 0];
  for await (const chunk of textOf(file)) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop()!.slice(0, MAX_LINE_CHARACTERS);
    for (const text of lines) visit(text.slice(0, MAX_LINE_CHARACTERS).trimEnd(), ++line);
  }
  if (rest) visit(rest.trimEnd(), ++line);
}

/** Reads every line, or `onlyLines`: those, in ascending order, that are not JSON in a log of JSON. */
export async function readTextLogs(
  file: string,
  repeatedHourSeconds: number | undefined,
  sink: FileSink,
  onlyLines?: number[],
): Promise<void> {
  const readTime = timeReader([], String);
  const onLocalClock = localClock(repeatedHourSeconds);
  const partialStreams = new Set<string>();
  let [timed, untimed, commonService] = [0, 0, ''];

  function secondsOf(time: string): number {
    try {
      const seconds = readTime(time, 0);
      return isLocalTime(time) ? onLocalClock(seconds) : seconds;
    } catch (error) {
      if (error instanceof BadRecord) return NaN;
      throw error;
    }
  }

  /** The message without the runtime's marks, or nothing for the later parts of a long line. */
  function withoutCri(text: string, pod: string): string {
    const [marks, stream, part] = CRI.exec(text) ?? [];
    if (!marks) return text;
    const wasPartial = partialStreams.delete(pod + stream);
    if (part === 'P') partialStreams.add(pod + stream);
    return wasPartial ? '' : text.slice(marks.length);
  }

  let next = 0;
  await forEachLine(file, (whole, line) => {
    if (onlyLines) {
      if (line !== onlyLines[next]) return;
      next++;
      sink.moveTo(line);
      if (whole.startsWith('{')) return sink.skip(INVALID_JSON);
    }
    const common = timed === 0 && COMMON_LABELS.exec(whole)?.[1];
    if (common) return void (commonService = serviceIn(common.replaceAll(/"([\w.]+)":/g, '$1=')));
    const [prefix = '', pod = ''] = POD_PREFIX.exec(whole) ?? [];
    const text = whole.slice(prefix.length);
    const leading = LEADING_TIME.exec(text);
    const time = leading?.[1] ?? OWN_TIME.exec(text)?.findLast(Boolean);
    if (!time) return void (untimed += Number(!CONTINUATION.test(text)));
    const rest = leading ? withoutCri(text.slice(leading[0].length), pod) : text;
    if (CONTINUATION.test(rest)) return;
    const [labels = '', selector] = STREAM_LABELS.exec(rest) ?? [];
    const timeSeconds = secondsOf(time);
    timed++;
    sink.moveTo(line);
    if (Number.isNaN(timeSeconds)) return sink.skip('its time cannot be read');
    sink.log({
      service: serviceOfPod(pod) || (selector && serviceIn(selector)) || commonService,
      timeSeconds,
      level: undefined,
      message: rest.slice(labels.length),
    });
  });
  if (untimed === 0) return;
  sink.note(
    timed === 0 && !onlyLines
      ? `${basename(file)} skipped: its lines have no times. Export them with kubectl logs --timestamps`
      : `${basename(file)}: ${untimed} of its lines have no time, and are taken to continue the line before`,
  );
}
