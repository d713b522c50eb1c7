// Turns a release's state into its status, by adding the phase and the conditions that people and tools read.
import { timestamp } from '../core/time';
import type { Cause, Condition, Phase, ReleaseState, ReleaseStatus } from './api/status';
import type { ReleaseContext } from './context';
import { firstUnrunnable, jobTestsOf } from './jobs/tests';
import { KEEPS_REJECTED_POD, whyNoPodIsKept } from './rejected-pod';
import type { Report } from './result';
import { describeRevertLoop, revertLoopIn } from './revert-loop';
import { sharedServiceWarning } from './services/neighbours';
import { describeOverride } from './services/overrides';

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

/** A condition before it has been given its time and generation. */
type BareCondition = Cause & Pick<Condition, 'type' | 'status'>;

interface StatusInput {
  readonly state: ReleaseState;
  readonly generation: number;
  readonly now: number;
  /** Conditions besides those of kstatus. */
  readonly extraConditions?: readonly BareCondition[];
}

export function stateOf(status: ReleaseStatus): ReleaseState {
  return {
    weight: status.weight ?? 0,
    stable: status.stable,
    previous: status.previous,
    formerTemplates: status.formerTemplates,
    attempt: status.attempt,
    rejected: status.rejected,
    rejectedPod: status.rejectedPod,
    group: status.group,
    waitingSince: status.waitingSince,
    checks: status.checks,
    order: status.order,
    history: status.history,
  };
}

export function summarize(context: ReleaseContext, report: Report, previous: ReleaseStatus): ReleaseStatus {
  const { state, observed, now } = context;
  const { generation } = observed.release;
  return statusOf({ state, generation, now, extraConditions: extraConditionsOf(context) }, report, previous);
}

export function statusOf(input: StatusInput, report: Report, previous: ReleaseStatus): ReleaseStatus {
  const { state, generation, now, extraConditions = [] } = input;
  const { phase, reason, message } = report;
  const conditions = [...kstatusConditions(report), ...extraConditions].map((condition): Condition => {
    const before = previous.conditions?.find((old) => old.type === condition.type && old.status === condition.status);
    const lastTransitionTime = before?.lastTransitionTime ?? timestamp(now);
    return { ...condition, lastTransitionTime, observedGeneration: generation };
  });
  const revision = (state.attempt ?? state.rejected ?? state.stable)?.revision;
  return { observedGeneration: generation, phase, revision, reason, message, conditions, ...state };
}

/** The condition of a type, if the status has only just got it. */
export function newCondition(type: string, before: ReleaseStatus, after: ReleaseStatus): Condition | undefined {
  const find = ({ conditions }: ReleaseStatus) => conditions?.find((condition) => condition.type === type);
  return find(before) ? undefined : find(after);
}

/** Reconciling and Stalled are abnormal-true: they are left out while they do not hold. */
function kstatusConditions({ phase, reason, message }: Report): BareCondition[] {
  const holding: BareCondition = { type: TRUE_IN[phase], status: 'True', reason, message };
  return holding.type === 'Ready' ? [holding] : [{ type: 'Ready', status: 'False', reason, message }, holding];
}

function extraConditionsOf(context: ReleaseContext): BareCondition[] {
  const conditions: BareCondition[] = [];
  const shared = context.state.attempt?.sharedServices ?? [];
  if (shared.length > 0) {
    const message = sharedServiceWarning(context, shared);
    conditions.push({ type: 'Fenced', status: 'False', reason: 'SharedService', message });
  }
  const overrides = describeOverrides(context);
  if (overrides) {
    conditions.push({ type: OVERRIDDEN, status: 'True', reason: 'AppliedForOtherPods', message: overrides });
  }
  const revertLoop = revertLoopIn(context);
  if (revertLoop) conditions.push({ type: 'Contested', status: 'True', ...describeRevertLoop(revertLoop) });
  const notKept = whyNoPodIsKept(context);
  if (notKept) conditions.push({ type: KEEPS_REJECTED_POD, status: 'False', ...notKept });
  const unrunnable = firstUnrunnable(context, jobTestsOf(context.spec));
  if (unrunnable) conditions.push({ type: 'RunsJobs', status: 'False', ...unrunnable });
  return conditions;
}

function describeOverrides(context: ReleaseContext): string {
  const { services, observed, target } = context;
  return services
    .filter(
      ({ name, override, fencedBy }) => override && fencedBy === observed.release.name && name !== target.canaryService,
    )
    .map((service) => describeOverride(service, context))
    .sort()
    .join(' ');
}
