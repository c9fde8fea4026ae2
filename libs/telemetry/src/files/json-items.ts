import { InputError } from '@forewarn/contracts';
import { BadRecord } from '../bad-record.ts';
import { textOf } from './bytes.ts';

const MAX_NESTING = 64;
const MAX_ITEM_CHARACTERS = 64 << 20;
const [QUOTE, BACKSLASH, NEWLINE, SPACE, COMMA] = [0x22, 0x5c, 0x0a, 0x20, 0x2c];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];
export const INVALID_JSON = 'it is cut short, or is not valid JSON.';

export interface JsonVisitor {
  /** `line` is where the item starts. */
  item(value: object, line: number): void;
  /** Each document that holds items, with a 0 in the place of each. */
  envelope?(value: unknown): void;
  /** An item or a line that is left out. Without this, it is an error. */
  bad?(error: BadRecord, line: number): void;
}

/**
 * Visits the objects that are `depth` braces deep, and in an array or on their own, in a file of one
 * JSON document or many. Only their bounds are found here, so that `JSON.parse` never holds more
 * than one of them.
 */
export async function forEachJsonItem(
  file: string,
  depth: number,
  visitor: JsonVisitor,
): Promise<void> {
  /** The opening marks of the arrays and objects around this point. */
  const open: number[] = [];
  let [braces, line, itemLine, documentLine, documents] = [0, 1, 1, 1, 0];
  let [inString, escaped, ignoring, atLineStart] = [false, false, false, true];
  /** Whether the file has shown that it keeps a document to a line. */
  let isLined = false;
  let item: string | undefined;
  let envelope = '';

  function reject(at: number, problem: string = INVALID_JSON): void {
    const error = new BadRecord(`${file}, line ${at}`, problem);
    if (!visitor.bad) throw error;
    visitor.bad(error, at);
  }
  function abandon(problem?: string): void {
    reject(item === undefined ? documentLine : itemLine, problem);
    [open.length, braces, item, envelope] = [0, 0, undefined, ''];
  }
  function parse(text: string, at: number): unknown {
    try {
      return JSON.parse(text);
    } catch {
      return reject(at);
    }
  }
  function keep(part: string): void {
    if (item !== undefined) item += part;
    // Trimmed, so that the indentation between items does not keep each chunk in memory.
    else envelope += part.trim();
    if ((item ?? envelope).length > MAX_ITEM_CHARACTERS)
      throw new InputError(
        `${file}, line ${itemLine}: one JSON record is larger than ${MAX_ITEM_CHARACTERS >> 20} MB. Export it in smaller batches.`,
      );
  }
  /** Whether a brace that starts a line can belong to the document that is still open. */
  const continues = (unkept: string): boolean =>
    !isLined &&
    (open.at(-1) === OPEN_ARRAY || /:\s*$/.test(((item ?? envelope) + unkept).slice(-80)));

  function scan(chunk: string): void {
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const code = chunk.charCodeAt(at);
      if (code === NEWLINE) {
        // No string holds a line end, so damage to one stops here.
        inString = escaped = ignoring = false;
        atLineStart = true;
        line++;
        continue;
      }
      if (inString) {
        if (escaped) escaped = false;
        else if (code === BACKSLASH) escaped = true;
        else if (code === QUOTE) inString = false;
        continue;
      }
      if (
        atLineStart &&
        code === OPEN_OBJECT &&
        open.length > 0 &&
        !continues(chunk.slice(from, at))
      )
        abandon();
      atLineStart = false;
      if (ignoring || code <= SPACE || code === COMMA) continue;
      const opens = code === OPEN_OBJECT || code === OPEN_ARRAY;
      if (open.length === 0) [from, documentLine] = [at, line];
      if (opens ? open.length === MAX_NESTING : open.length === 0) {
        abandon(
          opens
            ? `JSON is nested more than ${MAX_NESTING} deep. Flatten the record.`
            : INVALID_JSON,
        );
        ignoring = true;
      } else if (code === QUOTE) inString = true;
      else if (opens) {
        if (code === OPEN_OBJECT && ++braces === depth && open.at(-1) !== OPEN_OBJECT) {
          keep(chunk.slice(from, at));
          [item, from, itemLine] = ['', at, line];
        }
        open.push(code);
      } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
        if (open.pop() === OPEN_OBJECT && braces-- === depth && item !== undefined) {
          keep(chunk.slice(from, at + 1));
          const value = parse(item, itemLine);
          [item, envelope, from] = [undefined, `${envelope}0`, at + 1];
          if (value) visitor.item(value, itemLine);
        }
        if (open.length > 0) continue;
        keep(chunk.slice(from, at + 1));
        const document = parse(envelope, documentLine);
        if (document) visitor.envelope?.(document);
        isLined ||= line === documentLine && code === CLOSE_OBJECT;
        envelope = '';
        documents++;
      }
    }
    if (open.length > 0) keep(chunk.slice(from));
  }

  for await (const chunk of textOf(file)) scan(chunk);
  if (open.length === 0) return;
  // Of a lone document, such as a query's reply, nobody can tell how much is lost.
  if (documents === 0)
    throw new InputError(`${file} is cut short at line ${line}, or is not JSON. Export it again.`);
  abandon();
}
