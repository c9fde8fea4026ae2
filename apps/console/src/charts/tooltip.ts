import type { TooltipComponentOption } from 'echarts';

/** The point or line under the pointer. */
interface Hovered {
  seriesName?: string;
  dataIndex: number;
  value: (number | null)[];
}

/**
 * A tooltip of plain lines. The library's own is built as HTML with inline styles, which the content
 * security policy refuses, and in which names would have to be escaped.
 */
export const tooltip = (
  trigger: 'axis' | 'item',
  lines: (hovered: [Hovered, ...Hovered[]]) => (string | false | undefined)[],
): TooltipComponentOption => ({
  trigger,
  formatter(hovered) {
    const element = document.createElement('div');
    element.style.whiteSpace = 'pre';
    element.textContent = lines([hovered].flat() as unknown as [Hovered])
      .filter(Boolean)
      .join('\n');
    return element;
  },
});
