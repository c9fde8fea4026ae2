import type { ReactNode } from 'react';

/** As many equal columns as fit, each `least` pixels wide or more. */
export const Columns = ({
  least = 440,
  children,
}: {
  least?: number;
  children: ReactNode;
}): ReactNode => (
  <div
    style={{
      display: 'grid',
      gap: 16,
      gridTemplateColumns: `repeat(auto-fit, minmax(min(100%, ${least}px), 1fr))`,
    }}
  >
    {children}
  </div>
);
