// Markup in which every value is text, unless it is markup from here.

class Markup {
  constructor(readonly text: string) {}
}
export type Html = Markup;

type Content = Html | string | number | false | null | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === null || content === undefined) return '';
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (parts: TemplateStringsArray, ...values: Content[]): Html =>
  new Markup(parts.reduce((text, part, i) => text + render(values[i - 1]) + part));

/** For a constant of ours, such as a style sheet. */
export const trusted = (text: string): Html => new Markup(text);
