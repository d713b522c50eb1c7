import type { Decision } from './decide';
import { notificationOf } from './notifications';
import type { ReleaseStatus } from './api/status';
import { stateOf, summaryOf } from './summary';

const REASON = 'CannotDecide';

/**
 * What stands in for a decision that has thrown. It changes nothing, since nothing is known to be safe, and says why.
 */
export function undecided(status: ReleaseStatus, generation: number, cause: string, now: number): Decision {
  const state = stateOf(status);
  const message = `The controller cannot decide, and leaves everything as it is: ${cause}. Unless the status was edited, please report this.`;
  const warning = { type: 'Warning', reason: REASON, message } as const;
  return {
    status: summaryOf({ state, generation, now }, { phase: 'Stalled', reason: REASON, message }, status),
    changes: [],
    queries: [],
    events: status.reason === REASON ? [] : [{ ...notificationOf(warning, state), severity: 'Error' }],
  };
}
