import './service-map.css';
import type { Prediction } from '@forewarn/contracts';
import { Select } from '@mantine/core';
import { pairs } from 'd3-array';
import { useMemo, type CSSProperties, type ReactNode } from 'react';
import { formatFigure } from '../format.ts';
import { Empty } from '../widgets/states.tsx';
import { useQueryParam } from '../widgets/url-state.ts';
import { layOut, NODE_HEIGHT, type MapLayout } from './layout.ts';
import { linkKey, servicesIn, type ServiceLink } from './links.ts';

/** More cannot be read, and take seconds to lay out. */
const MAX_SERVICES = 150;
/** The map shrinks to fit as long as its text can be read, and then scrolls. */
const SCALE = { least: 0.72, most: 1.25 };

const MARKS = { added: 'Added', removed: 'Removed', changed: 'Reweighted', path: 'Path to users' };

/** The services that are fewest links away from `centre`. */
function nearest(centre: string, links: ServiceLink[]): Set<string> {
  const found = new Set([centre]);
  for (const service of found)
    for (const { ends } of links.filter((link) => link.ends.includes(service)))
      for (const end of ends) if (found.size < MAX_SERVICES) found.add(end);
  return found;
}

/** Takes `layOut`'s arguments as JSON, so that a new score for the same services lays nothing out. */
const useLayout = (shape: string): MapLayout =>
  useMemo(() => layOut(...(JSON.parse(shape) as Parameters<typeof layOut>)), [shape]);

const Key = ({
  kind = 'known',
  mark,
  children,
}: {
  kind?: string;
  mark?: string;
  children: string;
}): ReactNode => (
  <span>
    <svg width={22} height={6} aria-hidden>
      <path className="link" data-kind={kind} data-mark={mark} d="M0,3H22" strokeWidth={2} />
    </svg>
    {children}
  </span>
);

interface ServiceMapProps {
  links: ServiceLink[];
  /** Which of the links to draw. The layout is of all, so that it stays as this changes. */
  isDrawn?(link: ServiceLink): boolean;
  /** Colours the services, and marks the suspect's path. */
  prediction?: Prediction;
}

export function ServiceMap({
  links,
  isDrawn = () => true,
  prediction,
}: ServiceMapProps): ReactNode {
  const [chosen, choose] = useQueryParam('service');
  const scores = new Map(prediction?.ranking.map(({ service, score }) => [service, score]));
  const all = [...new Set([...servicesIn(links), ...scores.keys()])].toSorted();
  const focus = all.find((name) => name === chosen);
  const centre = focus ?? prediction?.evidence?.signals[0]?.service ?? all[0];
  const near = all.length > MAX_SERVICES ? nearest(centre!, links) : new Set(all);
  const within = links.filter(({ ends }) => ends.every((name) => near.has(name)));
  const layout = useLayout(JSON.stringify([[...near], within]));
  if (all.length === 0) return <Empty title="This graph has no edges" />;

  const drawn = within.filter(isDrawn);
  const hops = pairs(prediction?.evidence?.path ?? []);
  const markOf = ({ ends, change }: ServiceLink): keyof typeof MARKS | undefined =>
    hops.some((hop) => hop.every((name) => ends.includes(name))) ? 'path' : change;
  const touches = ({ ends }: ServiceLink): boolean => !focus || ends.includes(focus);
  const lit = focus ? [focus, ...servicesIn(drawn.filter(touches))] : all;
  const toggle = (name: string): void => choose(name === focus ? null : name);

  return (
    <>
      <div className="map-legend">
        {drawn.some(({ kind }) => kind === 'known') && <Key>Known call</Key>}
        {drawn.some(({ kind }) => kind === 'fitted') && (
          <Key kind="fitted">Fitted from correlation</Key>
        )}
        {Object.entries(MARKS)
          .filter(([mark]) => drawn.some((link) => markOf(link) === mark))
          .map(([mark, label]) => (
            <Key key={mark} mark={mark}>
              {label}
            </Key>
          ))}
        {scores.size > 0 && (
          <span>
            <span className="heat" /> Suspicion
          </span>
        )}
        {near.size < all.length && (
          <span>
            The {near.size} of {all.length} services that are nearest to {centre}
          </span>
        )}
        <Select
          aria-label="Highlight a service"
          placeholder="Highlight a service"
          size="xs"
          ml="auto"
          w={200}
          searchable
          limit={100}
          data={all}
          value={focus ?? null}
          onChange={choose}
        />
      </div>
      <div className="map" role="group" aria-label="Service map" tabIndex={0}>
        <svg
          viewBox={`0 0 ${layout.width} ${layout.height}`}
          style={{ minWidth: SCALE.least * layout.width, maxWidth: SCALE.most * layout.width }}
        >
          <marker
            id="arrow"
            viewBox="0 0 6 6"
            refX={6}
            refY={3}
            markerWidth={6}
            markerHeight={6}
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0,0L6,3L0,6z" fill="var(--muted)" />
          </marker>
          {drawn.map((link) => (
            <path
              key={linkKey(link)}
              className={touches(link) ? 'link' : 'link faded'}
              data-kind={link.kind}
              data-mark={markOf(link)}
              markerEnd={link.kind === 'known' ? 'url(#arrow)' : undefined}
              d={layout.pathOf(link)}
            />
          ))}
          {Array.from(layout.services, ([name, { x, y, width, label }]) => (
            <g
              key={name}
              className={lit.includes(name) ? 'service' : 'service faded'}
              style={
                {
                  '--heat': `${100 * Math.max(0, Math.min(1, scores.get(name) ?? 0))}%`,
                } as CSSProperties
              }
              transform={`translate(${x} ${y})`}
              onClick={() => toggle(name)}
              data-chosen={name === focus || undefined}
            >
              <title>
                {scores.has(name) ? `${name}: ${formatFigure(scores.get(name))}` : name}
              </title>
              <rect x={-width / 2} y={-NODE_HEIGHT / 2} width={width} height={NODE_HEIGHT} rx={6} />
              <text>{label}</text>
            </g>
          ))}
        </svg>
      </div>
    </>
  );
}
