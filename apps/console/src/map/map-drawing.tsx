import { useEffect, useRef, useState, type CSSProperties, type ReactNode } from 'react';
import { formatFigure } from '../format.ts';
import { NODE_HEIGHT, type MapLayout } from './layout.ts';
import { linkKey, servicesIn, type ServiceLink } from './links.ts';
import type { Suspect } from './suspicion.ts';

/** The map shrinks to fit as long as its text can be read, and then scrolls. */
const SCALE = { least: 0.72, zoomed: 1.15, most: 1.5 };

interface MapDrawingProps {
  layout: MapLayout;
  links: (ServiceLink & { mark: string | undefined })[];
  suspects: Map<string, Suspect>;
  /** Its links stand out, as do those of a service under the pointer. */
  chosen: string | undefined;
  /** The service to keep in sight. */
  centre: string | undefined;
  zoomed: boolean;
  onChoose(service: string | null): void;
}

export function MapDrawing(props: MapDrawingProps): ReactNode {
  const { layout, links, suspects, chosen, centre, zoomed, onChoose } = props;
  const frame = useRef<HTMLDivElement>(null);
  const [hovered, setHovered] = useState<string>();
  const focus = hovered ?? chosen;
  const touches = ({ ends }: ServiceLink): boolean => !focus || ends.includes(focus);
  const lit = [focus, ...servicesIn(links.filter(touches))];

  const centreShare = (layout.services.get(centre ?? '')?.x ?? 0) / layout.width;
  useEffect(() => {
    const element = frame.current!;
    const observer = new ResizeObserver(() =>
      element.scrollTo({ left: centreShare * element.scrollWidth - element.clientWidth / 2 }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [centreShare]);

  const draw = (link: MapDrawingProps['links'][number]): ReactNode => (
    <path
      key={linkKey(link)}
      className={touches(link) ? 'link' : 'link faded'}
      data-kind={link.kind}
      data-mark={link.mark}
      markerEnd={link.kind === 'known' ? 'url(#arrow)' : undefined}
      d={layout.pathOf(link)}
    />
  );

  return (
    <div ref={frame} className="map" role="group" aria-label="Service map" tabIndex={0}>
      <svg
        data-focused={focus !== undefined || undefined}
        viewBox={`0 0 ${layout.width} ${layout.height}`}
        style={{
          minWidth: (zoomed ? SCALE.zoomed : SCALE.least) * layout.width,
          maxWidth: SCALE.most * layout.width,
        }}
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
        {links.filter(({ change }) => !change).map(draw)}
        {Array.from(layout.services, ([name, { x, y, width, label }]) => (
          <g
            key={name}
            className={!focus || lit.includes(name) ? 'service' : 'service faded'}
            style={
              {
                '--heat': `${100 * (suspects.get(name)?.suspicion ?? 0)}%`,
              } as CSSProperties
            }
            transform={`translate(${x} ${y})`}
            onClick={() => onChoose(name === chosen ? null : name)}
            onPointerEnter={() => setHovered(name)}
            onPointerLeave={() => setHovered(undefined)}
            data-chosen={name === chosen || undefined}
          >
            <title>
              {suspects.has(name) ? `${name}: ${formatFigure(suspects.get(name)?.score)}` : name}
            </title>
            <rect x={-width / 2} y={-NODE_HEIGHT / 2} width={width} height={NODE_HEIGHT} rx={6} />
            <text>{label}</text>
          </g>
        ))}
        {/* What changed is drawn last, so that no service hides it. */}
        <g pointerEvents="none">{links.filter(({ change }) => change).map(draw)}</g>
      </svg>
    </div>
  );
}
