/** Random choices that repeat for a seed. */
export function seeded(seed: number) {
  let state = seed >>> 0;
  // A counter through an integer hash, so that neighbouring seeds give unrelated sequences.
  const next = () => {
    state = (state + 0x9e3779b9) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
  const integer = (min: number, max: number) => min + Math.floor(next() * (max - min + 1));
  return {
    next,
    integer,
    chance: (p: number) => next() < p,
    pick: <T>(values: readonly T[]) => values[integer(0, values.length - 1)],
  };
}
