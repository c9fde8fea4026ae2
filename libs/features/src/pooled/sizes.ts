/** Like a logarithm far above the floor and linear below it, so a difference of two is the log of a ratio. */
export const logOf = (value: number, floor: number): number =>
  value < 0 ? -Math.log(1 - value / floor) : Math.log(1 + value / floor);

export const toShare = (value: number): number => (value > 1 ? 1 : value > 0 ? value : 0);

const scratch = new Float64Array(256);

/** The value at `place`, from the lowest, among the last `count`. For a handful, at every sample of every series. */
export function rankAmongLast(values: number[], count: number, place: number): number {
  for (let i = 0, from = values.length - count; i < count; i++) {
    const value = values[from + i]!;
    let at = i;
    for (; at > 0 && scratch[at - 1]! > value; at--) scratch[at] = scratch[at - 1]!;
    scratch[at] = value;
  }
  return scratch[place]!;
}
