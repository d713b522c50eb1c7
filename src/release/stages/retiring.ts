import { tick } from '../clock';
import { OVERDUE } from './deadlines';
import type { ReplicaSetView } from '../observed';
import { stop } from '../pods';
import { type StageResult, type StageContext, wants, type AttemptContext } from '../context';
import { withServices } from '../services/records';
import { MAX_ROLLBACK_WINDOW } from '../api/spec';
import { fingerprint } from '../../core/fingerprint';
import { recordOf } from '../template';
import { steer } from '../traffic';
import { refused } from './exposure';
import { finishing } from './finishing';
import { circumstancesOf, enter, settled } from './transitions';

/** Records the handed-over ReplicaSet as the stable revision. There is no way back from here. */
export function acceptHandover(context: StageContext, canary: ReplicaSetView): StageResult {
  const {
    attempt: { purpose, revision },
    state,
    deployment,
  } = context;
  const judged = purpose === 'Canary';
  const record = recordOf(revision, canary.template ?? deployment.template, judged ? 'Promoted' : 'Installed', judged);
  const withItsServices = wants(deployment, revision, canary) ? withServices(context, record) : undefined;
  const stable = purpose === 'Restore' && state.stable ? state.stable : (withItsServices ?? record);
  const circumstances = judged ? { ...circumstancesOf(context), weight: 100 } : undefined;
  const next = {
    ...enter(context, 'Retiring', { givenUp: undefined, circumstances, evidence: undefined }),
    weight: 0,
    stable,
  };
  if (purpose === 'Restore') return { next };
  const previous = state.stable?.served ? state.stable : undefined;
  const formerTemplates = [...(previous ? [fingerprint(previous.template)] : []), ...(state.formerTemplates ?? [])];
  return {
    next: { ...next, rejected: undefined, previous, formerTemplates: formerTemplates.slice(0, MAX_ROLLBACK_WINDOW) },
  };
}

/** Restores the weights, and keeps the fences until the pods of every other revision are gone. */
export function retiring(context: AttemptContext): StageResult {
  const { state, attempt, deployment, stable, members, strays, now } = context;
  const lost = !stable || (stable.replicas === 0 && strays.length > 0);
  if (!deployment?.paused || lost) return { next: enter(context, 'Finishing') };

  const fence = attempt.purpose === 'Install' || attempt.unfenced ? undefined : attempt.revision;
  const steering = steer(context, { weight: 0, stableFence: fence, canaryFence: fence });
  const alone = members.every((set) => set === stable || set.empty);
  // Once no other pods are left, the fences keep nothing out, and their removal must not stop the clock.
  const clock = tick(attempt.clock, alone ? !steering.changes.some(({ op }) => op === 'weigh') : steering.done, now);
  // Even with the old pods gone, a proxy may still hold the weight of 100, and the next canary must not inherit it.
  const safe = !fence || settled(context, clock);
  const message = `Revision ${attempt.revision} is stable. Removing the pods of other revisions, and restoring the Services and routes.`;
  const report = {
    phase: 'Promoting',
    ...(refused(context) ?? { reason: 'Retiring', message }),
    stallsAs: OVERDUE,
  } as const;
  if (safe && alone) {
    // Whatever is left to do can be seen in the cluster, so it needs no stage of its own, nor the write that would
    // store one.
    const end = finishing(context);
    return 'next' in end ? end : { ...end, report };
  }
  return {
    // A clock that nothing waits for is not worth a write.
    state: safe ? state : { ...state, attempt: { ...attempt, clock } },
    changes: [...steering.changes, ...(safe ? strays.map(stop) : [])],
    report,
  };
}
