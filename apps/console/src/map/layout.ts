import { Graph, layout } from '@dagrejs/dagre';
import { max, pairs, rollup } from 'd3-array';
import { linkKey, servicesIn, type ServiceLink } from './links.ts';

export const NODE_HEIGHT = 24;
const MAX_LABEL = 30;
const LETTER_WIDTH = 6.4;
const GAP = 8;
const COLUMN_BOW = 24;
const LEAST_WIDTH = 640;

interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are of its middle. */
export interface PlacedService extends Point {
  label: string;
  width: number;
}

export interface MapLayout {
  services: Map<string, PlacedService>;
  /** An SVG path. */
  pathOf(link: ServiceLink): string;
  width: number;
  height: number;
}

function sized(name: string): Omit<PlacedService, 'x' | 'y'> {
  const label = name.length > MAX_LABEL ? `${name.slice(0, MAX_LABEL - 1)}…` : name;
  return { label, width: Math.max(64, LETTER_WIDTH * label.length + 18) };
}

/** Leaves and enters each point level, as a call runs from left to right. */
const through = (points: Point[]): string =>
  `M${points[0]!.x},${points[0]!.y}` +
  pairs(
    points,
    (a, b) => `C${(a.x + b.x) / 2},${a.y} ${(a.x + b.x) / 2},${b.y} ${b.x},${b.y}`,
  ).join('');

/** Where the line from a service's middle towards `other` leaves its box. */
function borderOf({ x, y, width }: PlacedService, other: Point): Point {
  const [dx, dy] = [other.x - x, other.y - y];
  const share = Math.min(width / 2 / Math.abs(dx), NODE_HEIGHT / 2 / Math.abs(dy));
  return { x: x + share * dx, y: y + share * dy };
}

/**
 * Bows towards `middleY`, which keeps it on the map and off the services that lie in line. Services in
 * one column may have no room between them, so their arc joins their right sides.
 */
function arc(from: PlacedService, to: PlacedService, middleY: number): string {
  if (from.x === to.x) {
    const [a, b] = [from.x + from.width / 2, to.x + to.width / 2];
    const x = Math.max(a, b) + COLUMN_BOW;
    return `M${a},${from.y}C${x},${from.y} ${x},${to.y} ${b},${to.y}`;
  }
  const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
  const bow = Math.min(middleY, Math.abs(from.x - to.x) / 4) * (y > middleY ? -1 : 1);
  const control = { x, y: y + bow };
  const [a, b] = [borderOf(from, control), borderOf(to, control)];
  return `M${a.x},${a.y}Q${control.x},${control.y} ${b.x},${b.y}`;
}

/** Callers stand left of their callees, and services with no known call in rows below them. */
export function layOut(names: string[], links: ServiceLink[]): MapLayout {
  const calls = links.filter(({ kind }) => kind === 'known');
  const called = servicesIn(calls);
  const graph = new Graph().setGraph({
    rankdir: 'LR',
    nodesep: GAP,
    edgesep: 2,
    ranksep: 36,
    marginx: COLUMN_BOW,
    marginy: GAP,
  });
  // By index, since the library keeps nodes in a plain object, where some names mean more.
  const idOf = (name: string): string => String(called.indexOf(name));
  for (const name of called) graph.setNode(idOf(name), { ...sized(name), height: NODE_HEIGHT });
  for (const { ends } of calls) graph.setEdge(idOf(ends[0]), idOf(ends[1]), {});
  if (called.length > 0) layout(graph);
  const services = new Map<string, PlacedService>(
    called.map((name) => [name, graph.node(idOf(name))]),
  );

  const columnWidths = rollup(
    services.values(),
    (column) => max(column, ({ width }) => width)!,
    ({ x }) => x,
  );

  const rest = names.filter((name) => !services.has(name));
  const cell = (max(rest, (name) => sized(name).width) ?? 0) + 2 * GAP;
  const width = Math.max(graph.graph().width ?? 0, rest.length > 0 ? LEAST_WIDTH : 0);
  const [columns, rowHeight] = [Math.floor(width / cell), NODE_HEIGHT + 2 * GAP];
  const top = graph.graph().height ?? 0;
  const height = top + (rest.length > 0 ? (Math.ceil(rest.length / columns) + 0.5) * rowHeight : 0);
  for (const [i, name] of rest.entries())
    services.set(name, {
      ...sized(name),
      x: ((i % columns) + 0.5) * (width / columns),
      y: top + (Math.floor(i / columns) + 0.7) * rowHeight,
    });

  function route({ ends, kind }: ServiceLink): string {
    const [from, to] = ends.map((name) => services.get(name)!) as [PlacedService, PlacedService];
    if (kind === 'fitted') return arc(from, to, height / 2);
    const side = to.x < from.x ? -1 : 1;
    // The library's points alternate between the gaps and the columns that a long call passes.
    const passed = (graph.edge(idOf(ends[0]), idOf(ends[1])).points as Point[])
      .slice(1, -1)
      .filter((_, i) => i % 2 === 1);
    // A call bends only between columns, so that it never seems to touch another service.
    const edgeOf = ({ x, y }: Point, way: number): Point => ({
      x: x + (way * ((columnWidths.get(x) ?? 0) + GAP)) / 2,
      y,
    });
    return through([
      { x: from.x + (side * from.width) / 2, y: from.y },
      edgeOf(from, side),
      ...passed.flatMap((point) => [edgeOf(point, -side), edgeOf(point, side)]),
      edgeOf(to, -side),
      { x: to.x - (side * to.width) / 2, y: to.y },
    ]);
  }
  const paths = new Map(links.map((link) => [linkKey(link), route(link)]));
  return {
    services,
    pathOf: (link) => paths.get(linkKey(link))!,
    width,
    height,
  };
}
