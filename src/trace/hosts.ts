import { hostCovers } from '../core/hosts';

/**
 * How closely the best of the patterns fits a host. It is 0 where none does, and an exact name beats every wildcard.
 */
export function fit(patterns: readonly string[], host: string): number {
  const fitting = patterns.map((pattern) => pattern.toLowerCase()).filter((pattern) => hostCovers(pattern, host));
  return Math.max(0, ...fitting.map((pattern) => (pattern === host ? Number.MAX_SAFE_INTEGER : pattern.length)));
}

/** The items that share the best fit. */
export function closest<T>(items: readonly T[], fitOf: (item: T) => number): T[] {
  const best = items.reduce((most, item) => Math.max(most, fitOf(item)), 0);
  return best === 0 ? [] : items.filter((item) => fitOf(item) === best);
}
