// A request while its form is being filled in. It is the request itself, with the text that was typed
// in place of some values. So whatever the form has no field for is kept, and sent.
import { parseYaml } from '@forewarn/contracts';
import { stringify } from 'yaml';

export type Path = string[];

/** How a field's text stands for a value. `texts` and `list` have commas between texts and YAML values. */
export type Notation = 'text' | 'texts' | 'yaml' | 'list';

class Typed {
  constructor(
    readonly text: string,
    readonly notation: Notation,
  ) {}
}

const isGroup = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Typed);

export const valueAt = (draft: unknown, path: Path): unknown =>
  path.reduce(
    (group, key) => (isGroup(group) && Object.hasOwn(group, key) ? group[key] : undefined),
    draft,
  );

export function keysAt(draft: unknown, path: Path): string[] {
  const group = valueAt(draft, path);
  return isGroup(group) ? Object.keys(group).filter((key) => group[key] !== undefined) : [];
}

export function withValue(draft: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(isGroup(draft) && draft), [key]: withValue(valueAt(draft, [key]), rest, value) };
}

export const withText = (draft: unknown, path: Path, text: string, notation: Notation): unknown =>
  withValue(draft, path, new Typed(text, notation));

export function textAt(draft: unknown, path: Path, notation: Notation = 'yaml'): string {
  const value = valueAt(draft, path);
  if (value instanceof Typed) return value.text;
  if (value === undefined) return '';
  if (notation === 'text' && typeof value === 'string') return value;
  if (notation === 'texts' && Array.isArray(value)) return value.join(', ');
  const text = stringify(value, {
    collectionStyle: 'flow',
    flowCollectionPadding: false,
    lineWidth: 0,
  }).trim();
  return notation === 'list' && Array.isArray(value) ? text.slice(1, -1) : text;
}

function parsed({ text, notation }: Typed, path: Path): unknown {
  if (!text.trim()) return undefined;
  if (notation === 'text') return text.trim();
  if (notation === 'texts')
    return text
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean);
  return parseYaml(notation === 'list' ? `[${text}]` : text, path.join('.'));
}

/** An empty field is left out, and so is a group that has only those. Throws if a text is not valid. */
export function requestOf(draft: unknown, path: Path = []): unknown {
  if (draft instanceof Typed) return parsed(draft, path);
  if (!isGroup(draft) || Object.keys(draft).length === 0) return draft;
  const stated = Object.entries(draft)
    .map(([key, value]) => [key, requestOf(value, [...path, key])])
    .filter(([, value]) => value !== undefined);
  return stated.length > 0 ? Object.fromEntries(stated) : undefined;
}
