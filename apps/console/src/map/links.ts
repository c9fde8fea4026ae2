// The graph as people think of it. The model's has an edge each way for every known call.
import type { Edge } from '@forewarn/contracts';
import { groups, max } from 'd3-array';

export interface ServiceLink {
  /** Of a known call, the caller and the callee. A fitted link has no direction. */
  ends: [string, string];
  kind: 'known' | 'fitted';
  weight: number;
  change?: 'added' | 'removed' | 'changed';
  /** Its weight before the change. */
  was?: number;
}

export const linkKey = ({ ends, kind }: ServiceLink): string => JSON.stringify([kind, ...ends]);

export function linksOf(edges: Edge[]): ServiceLink[] {
  const known = edges
    .filter(({ fromCallee }) => fromCallee)
    .map(({ from, to }): ServiceLink => ({ ends: [to, from], kind: 'known', weight: 1 }));
  const fitted = groups(
    edges.filter(({ source }) => source === 'correlation'),
    ({ from, to }) => JSON.stringify([from, to].toSorted()),
  ).map(([ends, both]): ServiceLink => ({
    ends: JSON.parse(ends),
    kind: 'fitted',
    weight: max(both, ({ weight }) => weight)!,
  }));
  return [...known, ...fitted];
}

/** A correlation that moved by less than this is the same as it was. */
const NOTABLE_CHANGE = 0.05;

/** The links of `after`, marked with how they differ from `before`, and those that are gone. */
export function compareLinks(before: ServiceLink[], after: ServiceLink[]): ServiceLink[] {
  const earlier = new Map(before.map((link) => [linkKey(link), link]));
  const kept = new Set(after.map(linkKey));
  return [
    ...after.map((link): ServiceLink => {
      const was = earlier.get(linkKey(link))?.weight;
      if (was === undefined) return { ...link, change: 'added' };
      return Math.abs(was - link.weight) < NOTABLE_CHANGE
        ? link
        : { ...link, change: 'changed', was };
    }),
    ...before
      .filter((link) => !kept.has(linkKey(link)))
      .map((link): ServiceLink => ({ ...link, change: 'removed' })),
  ];
}

/** Of a model that was trained on several systems, one system's links under its own names. */
export function linksWithin(system: string | null, links: ServiceLink[]): ServiceLink[] {
  if (!system) return links;
  const prefix = `${system.toLowerCase()}/`;
  return links
    .filter(({ ends }) => ends[0].startsWith(prefix))
    .map((link) => ({
      ...link,
      ends: [link.ends[0].slice(prefix.length), link.ends[1].slice(prefix.length)],
    }));
}

export const servicesIn = (links: ServiceLink[]): string[] =>
  [...new Set(links.flatMap(({ ends }) => ends))].toSorted();
