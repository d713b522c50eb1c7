/**
 * How long to wait after a number of failures in a row. The jitter keeps those that failed together from retrying
 * together.
 */
export function backoff(failures: number, firstMillis: number, maxMillis: number): number {
  return Math.min(maxMillis, firstMillis * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);
}
