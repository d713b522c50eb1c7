type Members = Readonly<Record<string, unknown>>;

/** Whether two values would be stored alike: the order of keys does not count, nor does a field that holds nothing. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (isBlank(a) || isBlank(b)) return isBlank(a) && isBlank(b);
  if (typeof a !== 'object' || typeof b !== 'object') return false;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  const [left, right] = [a as Members, b as Members];
  for (const key in left) if (!sameJson(left[key], Object.hasOwn(right, key) ? right[key] : undefined)) return false;
  for (const key in right) if (!Object.hasOwn(left, key) && !isBlank(right[key])) return false;
  return !Array.isArray(b);
}

/** JSON writes a number that is not finite as null, and the API server drops a null. */
function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'number' && !Number.isFinite(value));
}
