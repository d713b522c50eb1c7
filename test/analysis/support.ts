import { Check } from '../../src/constructs/check';
import type { Behaviour } from '../release/model/traffic';
import type { Setting, Trial } from '../release/model/trial';

export const traffic = (
  requestsPerSecond: number,
  stable: Behaviour = {},
  canary = stable,
  more: Partial<Setting> = {},
): Setting => ({ requestsPerSecond, stable, canary, ...more });

export const only = (...checks: Check[]) => ({ checks: Check._specsOf(checks) });

/** The phase, with the check that failed. */
export const ending = ({ run: { status } }: Trial) =>
  [status.phase, status.history?.[0]?.circumstances?.failure?.check].filter(Boolean).join(' ');
