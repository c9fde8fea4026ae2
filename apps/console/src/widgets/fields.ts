// What the fields of a form hold, as the API takes it. A field that was left empty is undefined.

export const namesIn = (text: string = ''): string[] =>
  text.split(',').flatMap((name) => name.trim() || []);

export const numberIn = (text: string | undefined): number | null => (text ? Number(text) : null);

/** Of a `datetime-local` field that is labelled UTC. */
export const timeIn = (text: string | undefined): string | undefined =>
  text && new Date(`${text}Z`).toISOString();
