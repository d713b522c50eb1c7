import { timestamp } from '../core/time';
import { revertLoopIn, describeRevertLoop } from './revert-loop';
import { KEEPS_REJECTED_POD, whyNoPodIsKept } from './rejected-pod';
import type { Report, ReleaseContext } from './context';
import { sharedServiceWarning } from './services/neighbours';
import { describeOverride } from './services/overrides';
import type { Cause, Condition, Phase, ReleaseState, ReleaseStatus } from './api/status';

/** The one kstatus condition that is true in each phase. */
const TRUE_IN: Record<Phase, 'Ready' | 'Reconciling' | 'Stalled'> = {
  Pending: 'Reconciling',
  Stable: 'Ready',
  Progressing: 'Reconciling',
  Paused: 'Reconciling',
  Promoting: 'Reconciling',
  Promoted: 'Ready',
  RollingBack: 'Reconciling',
  RolledBack: 'Stalled',
  Stalled: 'Stalled',
};

export const OVERRIDDEN = 'ServicesOverridden';

export function stateOf(status: ReleaseStatus): ReleaseState {
  const {
    weight = 0,
    stable,
    previous,
    formerTemplates,
    attempt,
    rejected,
    waitingSince,
    checks,
    order,
    history,
  } = status;
  const { rejectedPod } = status;
  return {
    weight,
    stable,
    previous,
    formerTemplates,
    attempt,
    rejected,
    rejectedPod,
    waitingSince,
    checks,
    order,
    history,
  };
}

export function summarize(context: ReleaseContext, report: Report, previous: ReleaseStatus): ReleaseStatus {
  const {
    state,
    observed: {
      release: { generation },
    },
    now,
  } = context;
  const remarks: Remark[] = [];
  const shared = state.attempt?.sharedServices ?? [];
  if (shared.length > 0) {
    remarks.push(['Fenced', false, { reason: 'SharedService', message: sharedServiceWarning(context, shared) }]);
  }
  const overridden = context.services.filter(
    ({ name, override, fencedBy }) =>
      override && fencedBy === context.observed.release.name && name !== context.target.canaryService,
  );
  const message = overridden
    .map((service) => describeOverride(service, context))
    .sort()
    .join(' ');
  if (message) remarks.push([OVERRIDDEN, true, { reason: 'AppliedForOtherPods', message }]);
  const revertLoop = revertLoopIn(context);
  if (revertLoop) remarks.push(['Contested', true, describeRevertLoop(revertLoop)]);
  const unkept = whyNoPodIsKept(context);
  if (unkept) remarks.push([KEEPS_REJECTED_POD, false, unkept]);
  return summaryOf({ state, generation, now, remarks }, report, previous);
}

/** The condition of a type, if the status has only just got it. */
export function newCondition(type: string, before: ReleaseStatus, after: ReleaseStatus): Condition | undefined {
  const [old, current] = [before, after].map(({ conditions }) =>
    conditions?.find((condition) => condition.type === type),
  );
  return old ? undefined : current;
}

type Remark = readonly [type: string, holds: boolean, cause: Cause];

interface Moment {
  readonly state: ReleaseState;
  readonly generation: number;
  readonly now: number;
  /** Conditions besides those of kstatus. */
  readonly remarks?: readonly Remark[];
}

export function summaryOf(
  { state, generation, now, remarks = [] }: Moment,
  report: Report,
  previous: ReleaseStatus,
): ReleaseStatus {
  const { phase, reason, message } = report;
  // Reconciling and Stalled are abnormal-true: they are left out while they do not hold.
  const standard = [...new Set(['Ready', TRUE_IN[phase]])].map(
    (type): Remark => [type, type === TRUE_IN[phase], { reason, message }],
  );
  const conditions = [...standard, ...remarks].map(([type, holds, cause]): Condition => {
    const status = holds ? 'True' : 'False';
    const before = previous.conditions?.find((old) => old.type === type && old.status === status);
    return {
      type,
      status,
      ...cause,
      lastTransitionTime: before?.lastTransitionTime ?? timestamp(now),
      observedGeneration: generation,
    };
  });
  const revision = (state.attempt ?? state.rejected ?? state.stable)?.revision;
  return { observedGeneration: generation, phase, revision, reason, message, conditions, ...state };
}
