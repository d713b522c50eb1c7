// A release with no attempt under way: it keeps the record of the stable revision true, and begins an attempt when one
// is needed.
import type { Origin, StableRecord } from '../api/status';
import type { Change } from '../change';
import { waitingForCopies } from '../config-maps';
import { type DeploymentContext, type ReleaseContext, wants } from '../context';
import type { ReplicaSetView } from '../observed';
import { deleteIdleUnpromoted, podSelector } from '../pods';
import { APPLY_GRACE_MILLIS, type FailedPrecondition, failedPrecondition } from '../preconditions';
import { describeRejectedPod } from '../rejected-pod';
import { type Report, type StageResult, stay, type Transition, transition } from '../result';
import { matches } from '../selectors';
import { withServices } from '../services/records';
import { recordOf } from '../template';
import { hasLeftovers } from '../traffic';
import { OVERDUE, stallsAt } from './deadlines';
import { begin } from './transitions';

const ORIGIN_REMARKS: Record<Origin, string> = {
  Adopted: ', and was never judged: Kubernetes started it',
  Installed: ', and was never judged: no revision served before it',
  Promoted: '',
};

export function resting(current: ReleaseContext): StageResult {
  const { state, observed } = current;
  if (observed.release.deleting) {
    return stay(state, { phase: 'Stable', reason: 'Deleting', message: 'The release is being deleted.' });
  }
  const failed = failedPrecondition(current);
  if (failed) return adoptResumedRollout(current) ?? reportBlocked(current, failed);

  // It is a precondition that the Deployment exists.
  const context = current as DeploymentContext;
  const following = context.deployment.paused ? undefined : followKubernetes(context);
  if (following) return following;
  if (!state.stable) return adoptOrInstall(context);
  return (
    syncStableRecord(context, state.stable) ??
    repairDrift(context, state.stable) ??
    startIfTemplateChanged(context, state.stable)
  );
}

/** A person who resumes the Deployment means it, so what it has rolled out becomes the stable revision. */
function adoptResumedRollout(context: ReleaseContext): Transition | undefined {
  const { deployment, owned, state } = context;
  const running = owned.filter((set) => set.replicas > 0);
  if (deployment?.paused !== false || running.length !== 1) return undefined;
  const [set] = running;
  if (set.fingerprint !== deployment.fingerprint || set.revision === state.stable?.revision) return undefined;
  return adopt({ ...context, deployment }, set);
}

function reportBlocked({ state, effects }: ReleaseContext, failed: FailedPrecondition): StageResult {
  const { reason, message, since } = failed;
  const pending = since !== undefined && !effects.due(since + APPLY_GRACE_MILLIS);
  return stay(state, { phase: pending ? 'Pending' : 'Stalled', reason, message, warning: !pending });
}

/** While the Deployment is not paused, Kubernetes starts its ReplicaSet, at a first install or after a deletion. */
function followKubernetes(context: DeploymentContext): StageResult | undefined {
  const { owned, deployment, state, stable } = context;
  const twins = owned.filter((set) => set.fingerprint === deployment.fingerprint);
  const current = twins.find((set) => set.replicas > 0) ?? twins.find((set) => set === stable) ?? twins.at(0);
  if (!current) return stay(state, podsAwaited('Waiting for Kubernetes to start the pods.'));
  return current.revision === state.stable?.revision ? undefined : adopt(context, current);
}

function adoptOrInstall(context: DeploymentContext): StageResult {
  const { owned, deployment } = context;
  const running = owned
    .filter((set) => set.replicas > 0)
    .sort((a, b) => b.available - a.available || b.replicas - a.replicas);
  const found = running.at(0) ?? owned.find((set) => set.fingerprint === deployment.fingerprint);
  return found ? adopt(context, found) : install(context, 'This is the first install');
}

function adopt({ state, deployment }: DeploymentContext, set: ReplicaSetView): Transition {
  // A workload without replicas cannot show that it works, so it counts as having served.
  const served = set.available > 0 || set.replicas === 0;
  const stable = recordOf(set.revision, set.template ?? deployment.template, 'Adopted', served);
  const message = `Revision ${set.revision} is the stable one.`;
  return transition({ ...state, stable }, { type: 'Normal', reason: 'Adopted', message });
}

function install(context: DeploymentContext, why: string): StageResult {
  const lacking = waitingForCopies(context);
  if (lacking) return stay(context.state, lacking);
  const revision = context.deployment.fingerprint;
  const message = `${why}, so revision ${revision} starts without a canary.`;
  return begin(context, 'Install', 'Installing', revision, { type: 'Normal', reason: 'Installing', message });
}

function syncStableRecord(context: DeploymentContext, record: StableRecord): Transition | undefined {
  const { state, stable, deployment } = context;
  // The Deployment has been replaced by one that could never own the recorded revision.
  if (!matches(deployment.selector, record.podLabels)) return transition({ ...state, stable: undefined });
  if (!record.served && stable && stable.available > 0) {
    return transition({ ...state, stable: { ...record, served: true } });
  }
  if (state.rejected && !wants(deployment, state.rejected.revision)) {
    return transition({ ...state, rejected: undefined });
  }
  if (!wants(deployment, record.revision, stable)) return undefined;
  const updated = withServices(context, record);
  return updated && transition({ ...state, stable: updated });
}

/** Puts right whatever keeps the stable revision from being the only one that runs. */
function repairDrift(context: DeploymentContext, { revision, served }: StableRecord): StageResult | undefined {
  const { state, stable, otherRevisions, unowned, deployment } = context;
  if (unowned.length > 0 || hasLeftovers(context)) {
    const message = 'A canary, a fence or a weight is left over from outside this release.';
    return begin(context, 'Tidy', 'RollingBack', revision, { type: 'Warning', reason: 'Tidying', message });
  }
  const strayServes = otherRevisions.some((set) => set.available > 0);
  if (!served && !strayServes && !wants(deployment, revision, stable)) {
    return install(context, `No pod of revision ${revision} was ever available`);
  }
  const wantsPods = deployment.replicas > 0;
  if (!stable || (wantsPods && stable.replicas === 0 && otherRevisions.length > 0)) {
    const stage = strayServes && wantsPods ? 'Growing' : 'Installing';
    const message = `The stable revision ${revision} is not running, and is started again from its record.`;
    return begin(context, 'Restore', stage, revision, { type: 'Warning', reason: 'Restoring', message });
  }
  if (otherRevisions.length === 0) return undefined;

  const names = otherRevisions.map((set) => set.name).join(', ');
  if ((strayServes || !wantsPods) && stable.available === 0) {
    const message =
      `ReplicaSet ${names} runs while the stable revision ${revision} has no available pod. ` +
      'Scale it to zero to go on.';
    return stay(state, { ...podsAwaited(message), warning: true });
  }
  const message = `ReplicaSet ${names} runs beside the stable revision, and is retired.`;
  return begin(context, 'Tidy', 'Retiring', revision, { type: 'Warning', reason: 'Tidying', message });
}

/** Begins a release if the Deployment asks for a revision that is neither stable nor rejected. */
function startIfTemplateChanged(context: DeploymentContext, record: StableRecord): StageResult {
  const { state, deployment, stable } = context;
  const { rejected, rejectedPod } = state;
  if (wants(deployment, record.revision, stable)) return reportStable(context, record);
  if (rejected) {
    const kept = rejectedPod?.revision === rejected.revision ? ` ${describeRejectedPod(rejectedPod)}` : '';
    const message = `${rejected.message} Revision ${record.revision} is still stable.${kept}`;
    return stay(state, { phase: 'RolledBack', reason: rejected.reason, message }, deleteIdleUnpromoted(context));
  }
  const next = deployment.fingerprint;
  if (deployment.replicas === 0) {
    const reason = 'ScaledToZero';
    const message =
      `The Deployment has no replicas, so revision ${next} cannot be judged yet, ` +
      `and ${record.revision} will wake first. To make it stable unjudged, order promote --full.`;
    return stay(state, { phase: 'Progressing', reason, message, stallsAs: reason }, deleteIdleUnpromoted(context));
  }
  const message = `Releasing revision ${next} beside the stable revision ${record.revision}.`;
  return begin(context, 'Canary', 'Waiting', next, { type: 'Normal', reason: 'ReleaseStarted', message });
}

function reportStable(context: DeploymentContext, { revision, origin, served }: StableRecord): StageResult {
  const { spec, state, deployment, stable } = context;
  if (!served && deployment.replicas > 0) {
    const problem = stable?.failure ?? podProblem(context, revision);
    const message = `Waiting for an available pod of revision ${revision}${problem ? `: ${problem}` : ''}.`;
    return stay(state, podsAwaited(message));
  }
  // When the admission policy is switched off, the Deployment is applied before the spec, so both must agree.
  const resumable = spec.pausedBy === 'AdmissionPolicy' && deployment.underPolicy;
  const changes: Change[] = resumable && deployment.paused ? [{ op: 'resume', deployment }] : [];
  const phase = origin === 'Promoted' ? 'Promoted' : 'Stable';
  const message = `Revision ${revision} is stable${ORIGIN_REMARKS[origin]}.`;
  return stay(state, { phase, reason: origin, message }, changes);
}

/** Why the pods of a revision are not available. It is first asked just before the release is reported as stalled. */
function podProblem(context: DeploymentContext, revision: string): string | undefined {
  const { namespace } = context.deployment;
  const about = { namespace, selector: podSelector(context.deployment, revision) };
  const next = (last?: number) => (last === undefined ? stallsAt(context) - 5000 : last + 60_000);
  return context.effects.ask('pods', about, next)?.value?.problem;
}

function podsAwaited(message: string): Report {
  return { phase: 'Progressing', reason: 'WaitingForPods', message, stallsAs: OVERDUE };
}
