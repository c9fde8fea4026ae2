import type { CSSProperties, ReactNode } from 'react';

/** As many equal columns as fit, each `least` pixels wide or more. The last row is filled. */
export const Columns = ({
  least = 440,
  children,
}: {
  least?: number;
  children: ReactNode;
}): ReactNode => (
  <div className="columns" style={{ '--least': `${least}px` } as CSSProperties}>
    {children}
  </div>
);
