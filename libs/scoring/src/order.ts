// Puts scores in order, without ordering those that are not asked for.

/** The indices of the `count` highest scores, and then of any others that are wanted, in order of score. */
export function highestFirst(
  scores: number[],
  count: number,
  isWanted: (v: number) => boolean = () => false,
): number[] {
  const least = count < scores.length ? nthHighest(scores, count) : -Infinity;
  const candidates: number[] = [];
  for (let v = 0; v < scores.length; v++)
    if (!(scores[v]! < least) || isWanted(v)) candidates.push(v);
  const order = descending(candidates, scores);
  return order.length <= count ? order : order.filter((v, place) => place < count || isWanted(v));
}

/** `n` counts from 1. */
function nthHighest(scores: number[], n: number): number {
  const highest = Array.from({ length: n }, () => -Infinity);
  for (const score of scores) {
    let at = n - 1;
    if (!(score > highest[at]!)) continue;
    for (; at > 0 && score > highest[at - 1]!; at--) highest[at] = highest[at - 1]!;
    highest[at] = score;
  }
  return highest[n - 1]!;
}

/**
 * Sorts indices by their scores, the highest first, and equal ones in order. It is a merge sort, because
 * at every decision the built-in one's calls to a comparison would cost more than all the rules.
 */
function descending(indices: number[], scores: number[]): number[] {
  const { length } = indices;
  let order = indices;
  let merged = order.slice();
  for (let width = 1; width < length; width *= 2) {
    for (let from = 0; from < length; from += 2 * width) {
      const middle = Math.min(from + width, length);
      const to = Math.min(middle + width, length);
      for (let at = from, left = from, right = middle; at < to; at++) {
        const isRight =
          left === middle || (right < to && scores[order[right]!]! > scores[order[left]!]!);
        merged[at] = isRight ? order[right++]! : order[left++]!;
      }
    }
    [order, merged] = [merged, order];
  }
  return order;
}
