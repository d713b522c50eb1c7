import { Field } from '../../core/manifests';

const UNIT_MILLIS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1, us: 1e-3, ns: 1e-6 };

export function millisOf({ text }: Field): number | undefined {
  if (text === undefined) return undefined;
  return Math.round(
    [...text.matchAll(/([\d.]+)(ms|us|ns|h|m|s)/g)].reduce(
      (sum, [, n, unit]) => sum + Number(n) * UNIT_MILLIS[unit],
      0,
    ),
  );
}
