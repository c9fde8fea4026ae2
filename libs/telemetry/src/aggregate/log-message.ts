import { stripVTControlCharacters } from 'node:util';
import type { Level, LogLine } from '../records.ts';

/** The start of a message tells its template and level; the rest is payload or a stack trace. */
const TELLING_CHARACTERS = 200;
const TELLING_WORDS = 12;
const MAX_JSON_CHARACTERS = 1 << 16;
const LEVEL_IN_TEXT =
  /\b(FATAL|PANIC|CRITICAL|SEVERE|ERROR|WARNING|WARN|INFO|DEBUG|TRACE)\b|\b(?:level|lvl|severity)["=: ]+(\w+)|^([EFWI])\d{4} /;
/** What a logger writes before the level: times, ids, bracketed fields and separators. */
const PREAMBLE = String.raw`(?:\[[^\]]*\]\s*|[^\s[\d"]*\d[^\s"]*\s+|[|-]\s+){0,6}?`;
const NAME =
  'error|err|fatal|ftl|panic|critical|crit|emerg|severe|fail|warning|warn|wrn|notice|info|inf|debug|dbug|dbg|trace|trce';
/** Where a level stands, in any letter case: `[error]`, `[proxy:error]`, `error:` or a field of its own. */
const LEVEL_IN_PLACE = new RegExp(
  String.raw`^${PREAMBLE}(?:\[(?:\w*:|\d[\d:.,/TZ +-]* )? *(${NAME}|alert) *\]|(${NAME})(?::(?!\S)|\t| +[|-] )|(err|ftl|pnc|wrn|inf|dbg|trc) )`,
  'i',
);
/** Quoted values are matched only to pass over them. */
const LOGFMT_LEVEL = /"(?:[^"\\]|\\.)*"|\s(?:level|lvl|severity)="?(\w+)/g;
/** Most lines have no colours and no line ends, and are spared the search for them. */
const CONTROL = /[^\t -~\xa0-\uffff]/;
const QUOTED = /"[^"]*"|(?<!\w)'[^']*'/g;
const WORD = /[\p{L}\p{N}_.@/-]+/gu;
const VARIABLE =
  /[\d@/]|^[a-f]{6,}$|^(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$/i;

/** A level's name, or its number in syslog (0 to 7) or in pino and bunyan (10 to 60). */
export function levelOf(text: string): Level | undefined {
  if (/^\d+$/.test(text)) {
    const number = Number(text);
    if (number <= 3 || number >= 50) return 'error';
    return number === 4 || number >= 40 ? 'warning' : 'info';
  }
  if (/^(err|fatal|panic|crit|severe|alert|emerg|(fail|ftl|pnc|[ef])$)/i.test(text)) return 'error';
  if (/^(warn|wrn|w$)/i.test(text)) return 'warning';
  return /^(inf|debug|dbu?g|trace|trc|verbose|notice|fine|(i|d\d?)$)/i.test(text)
    ? 'info'
    : undefined;
}

function levelInText(start: string, message: string): Level | undefined {
  const placed = LEVEL_IN_PLACE.exec(start);
  // With only a space after it, `err` is a level in capitals alone.
  const inPlace =
    placed?.[1] ?? placed?.[2] ?? (/[a-z]/.test(placed?.[3] ?? '') ? '' : placed?.[3]);
  const found = LEVEL_IN_TEXT.exec(inPlace ? placed![0] : start);
  if (!found) return inPlace ? levelOf(inPlace) : undefined;
  // In logfmt, what was found may be a word of the message.
  if (start.lastIndexOf('="', found.index) >= 0)
    for (const [, stated] of message.matchAll(LOGFMT_LEVEL)) if (stated) return levelOf(stated);
  return levelOf(found[1] ?? found[2] ?? found[3]!);
}

function levelInRecord(record: Record<string, unknown>): Level | undefined {
  const stated =
    // Monolog's `level` is a number on a scale of its own.
    record.level_name ??
    record.level ??
    record.severity ??
    record['log.level'] ??
    (record.log as { level?: unknown } | null | undefined)?.level ??
    record.levelname ??
    record.LogLevel ??
    record.Level ??
    record.lvl ??
    record.severity_text ??
    record['@level'] ??
    record['@l'] ??
    // Serilog leaves out its usual level, and MongoDB's `s` stands beside a component.
    (record['@t'] ? 'info' : record.t && record.c ? record.s : undefined);
  return stated === undefined || typeof stated === 'object' ? undefined : levelOf(String(stated));
}

/** Container runtimes wrap a line in JSON, and many loggers write JSON themselves. */
function unwrap({
  message,
  level,
}: Pick<LogLine, 'message' | 'level'>): Pick<LogLine, 'message' | 'level'> {
  if (!message.startsWith('{') || message.length > MAX_JSON_CHARACTERS) return { message, level };
  let record: Record<string, unknown>;
  try {
    record = JSON.parse(message);
  } catch {
    return { message, level };
  }
  const inner =
    (typeof record.log === 'string' ? record.log : undefined) ??
    record.message ??
    record.msg ??
    record.event ??
    record.Message ??
    record['@message'] ??
    record['@mt'] ??
    record['@m'];
  return unwrap({
    message: typeof inner === 'string' ? inner : Object.keys(record).join(' ').replaceAll('{', ''),
    level: level ?? levelInRecord(record),
  });
}

/**
 * A line's level, and the hash (FNV-1a) of its template: its first words, without what is quoted or
 * looks like a number, an id, a path or a date. It depends on no other line.
 */
export function classify(line: LogLine): { level: Level; template: number } {
  const { message, level } = unwrap(line);
  const head = message.slice(0, TELLING_CHARACTERS);
  const start = CONTROL.test(head) ? stripVTControlCharacters(head).split(/[\r\n]/, 1)[0]! : head;
  const words: string[] = [];
  for (const word of start.replace(QUOTED, '').match(WORD) ?? [])
    if (!VARIABLE.test(word) && words.push(word) === TELLING_WORDS) break;
  const text = words.join(' ').toLowerCase();
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return { level: level ?? levelInText(start, message) ?? 'info', template: hash >>> 0 };
}
