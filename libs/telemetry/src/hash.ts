/** 53 bits of two multiplicative hashes, which a double holds exactly. Zero for no text. */
export function hashOf(text: string, seed: number): number {
  if (!text) return 0;
  let low = seed | 0;
  let high = (seed / 2 ** 32) ^ 0x811c9dc5;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    low = Math.imul(low ^ code, 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high ^ code, 0x01000193);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** Of a whole number below 2 ** 53. `%` is slow on doubles. */
const low52 = (whole: number): number => (whole >= 2 ** 52 ? whole - 2 ** 52 : whole);

/** The same in whatever order the labels come. An empty one is no label, and a bucket's bound is left out. */
export function hashOfLabels(labels: Record<string, string>, seed: number = 0): number {
  let sum = seed % 2 ** 52;
  for (const name in labels)
    if (name !== 'le' && labels[name])
      sum = low52(sum + low52(hashOf(labels[name], hashOf(name, 0))));
  return sum;
}
