import { stripVTControlCharacters } from 'node:util';
import type { Level, LogLine } from '../records.ts';

/** The start of a message tells its template and level; the rest is payload or a stack trace. */
const TELLING_CHARACTERS = 200;
const TELLING_WORDS = 12;
const MAX_JSON_CHARACTERS = 1 << 16;
const LEVEL_IN_TEXT =
  /\b(FATAL|PANIC|CRITICAL|SEVERE|ERROR|WARNING|WARN|INFO|DEBUG|TRACE)\b|\b(?:level|lvl|severity)["=: ]+(\w+)|^([EFWI])\d{4} /;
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
  if (/^(err|fatal|panic|crit|severe|alert|emerg|[ef]$)/i.test(text)) return 'error';
  if (/^(warn|wrn|w$)/i.test(text)) return 'warning';
  return /^(inf|debug|trace|notice|fine|[id]$)/i.test(text) ? 'info' : undefined;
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
  const inner = record.log ?? record.message ?? record.msg ?? record.event;
  const stated = record.level ?? record.severity;
  return unwrap({
    message: typeof inner === 'string' ? inner : Object.keys(record).join(' ').replaceAll('{', ''),
    level: level ?? (typeof stated === 'object' ? undefined : levelOf(String(stated))),
  });
}

/**
 * A line's level, and the hash (FNV-1a) of its template: its first words, without what is quoted or
 * looks like a number, an id, a path or a date. It depends on no other line.
 */
export function classify(line: LogLine): { level: Level; template: number } {
  const { message, level } = unwrap(line);
  const start = stripVTControlCharacters(message.slice(0, TELLING_CHARACTERS)).split(
    /[\r\n]/,
    1,
  )[0]!;
  const words = (start.replace(QUOTED, '').match(WORD) ?? []).filter((w) => !VARIABLE.test(w));
  const text = words.slice(0, TELLING_WORDS).join(' ').toLowerCase();
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  const found = level ? undefined : LEVEL_IN_TEXT.exec(start);
  return {
    level: level ?? levelOf(found?.[1] ?? found?.[2] ?? found?.[3] ?? '') ?? 'info',
    template: hash >>> 0,
  };
}
