import type { Change } from '../change';
import { waitingForCopies } from '../config-copies';
import { OVERDUE, stallsAt } from './deadlines';
import { REVISION_LABEL } from '../api/names';
import { APPLY_GRACE_MILLIS, type FailedPrecondition, failedPrecondition } from '../preconditions';
import type { ReplicaSetView } from '../observed';
import { removeIdleTwins } from '../pods';
import { describeRejectedPod } from '../rejected-pod';
import { type StageResult, type Report, type ReleaseContext, wants, type DeploymentContext } from '../context';
import { matches } from '../selectors';
import { withServices } from '../services/records';
import type { Origin, StableRecord } from '../api/status';
import { recordOf } from '../template';
import { hasLeftovers } from '../traffic';
import { begin } from './transitions';

const HOW: Record<Origin, string> = {
  Adopted: ', and was never judged: Kubernetes started it',
  Installed: ', and was never judged: no revision served before it',
  Promoted: '',
};

/**
 * With no attempt under way: keeps the record of the stable revision true, and begins an attempt when one is needed.
 */
export function resting(context: ReleaseContext): StageResult {
  const {
    state,
    observed: { release },
    deployment,
  } = context;
  if (release.deleting) {
    return stay(context, { phase: 'Stable', reason: 'Deleting', message: 'The release is being deleted.' });
  }
  const blocked = failedPrecondition(context);
  if (blocked || !deployment) return reportBlocked(context, blocked as FailedPrecondition);
  const here = { ...context, deployment };
  const following = deployment.paused ? undefined : followKubernetes(here);
  if (following) return following;
  return state.stable
    ? (syncStableRecord(here, state.stable) ??
        repairDrift(here, state.stable) ??
        startIfTemplateChanged(here, state.stable))
    : adoptOrInstall(here);
}

function reportBlocked(context: ReleaseContext, { reason, message, since }: FailedPrecondition): StageResult {
  const { deployment, members, state, effects } = context;
  const [running, ...others] = members.filter((set) => set.replicas > 0);
  // Resuming the Deployment is a person's order, so what it has rolled out is the stable revision.
  if (deployment?.paused === false && running?.fingerprint === deployment.fingerprint && others.length === 0) {
    if (running.revision !== state.stable?.revision) return adopt({ ...context, deployment }, running);
  }
  const pending = since !== undefined && !effects.due(since + APPLY_GRACE_MILLIS);
  return stay(context, { phase: pending ? 'Pending' : 'Stalled', reason, message, warning: !pending });
}

/** While the Deployment is not paused, Kubernetes starts its ReplicaSet, at a first install or after a deletion. */
function followKubernetes(context: DeploymentContext): StageResult | undefined {
  const { members, deployment, state } = context;
  const twins = members.filter((set) => set.fingerprint === deployment.fingerprint);
  const current = twins.find((set) => set.replicas > 0) ?? twins.find((set) => set === context.stable) ?? twins.at(0);
  if (current) return current.revision === state.stable?.revision ? undefined : adopt(context, current);
  return stay(context, waitingForPods('Waiting for Kubernetes to start the pods.'));
}

function adoptOrInstall(context: DeploymentContext): StageResult {
  const { members, deployment } = context;
  const running = members
    .filter((set) => set.replicas > 0)
    .sort((a, b) => b.available - a.available || b.replicas - a.replicas);
  const found = running.at(0) ?? members.find((set) => set.fingerprint === deployment.fingerprint);
  return found ? adopt(context, found) : install(context, 'This is the first install');
}

function adopt(
  { state, deployment }: DeploymentContext,
  { revision, template, available, replicas }: ReplicaSetView,
): StageResult {
  // An idle workload cannot show that it works, and is given the benefit of the doubt.
  const served = available > 0 || replicas === 0;
  const stable = recordOf(revision, template ?? deployment.template, 'Adopted', served);
  return {
    next: { ...state, stable },
    event: { type: 'Normal', reason: 'Adopted', message: `Revision ${revision} is the stable one.` },
  };
}

function install(context: DeploymentContext, why: string): StageResult {
  const lacking = waitingForCopies(context);
  if (lacking) return stay(context, lacking);
  const revision = context.deployment.fingerprint;
  const message = `${why}, so revision ${revision} starts without a canary.`;
  return begin(context, 'Install', 'Installing', revision, { type: 'Normal', reason: 'Installing', message });
}

function syncStableRecord(context: DeploymentContext, record: StableRecord): StageResult | undefined {
  const { state, stable, deployment } = context;
  // The Deployment has been replaced by one that could never own the recorded revision.
  if (!matches(deployment.selector, record.podLabels)) return { next: { ...state, stable: undefined } };
  if (!record.served && stable && stable.available > 0) {
    return { next: { ...state, stable: { ...record, served: true } } };
  }
  if (state.rejected && !wants(deployment, state.rejected.revision)) return { next: { ...state, rejected: undefined } };
  const updated = wants(deployment, record.revision, stable) ? withServices(context, record) : undefined;
  return updated && { next: { ...state, stable: updated } };
}

/** Puts right whatever keeps the stable revision from being the only one that runs. */
function repairDrift(context: DeploymentContext, { revision, served }: StableRecord): StageResult | undefined {
  const { stable, strays, unowned, deployment } = context;
  const warn = (reason: string, message: string) => ({ type: 'Warning' as const, reason, message });
  if (unowned.length > 0 || hasLeftovers(context)) {
    return begin(
      context,
      'Tidy',
      'RollingBack',
      revision,
      warn('Tidying', 'A canary, a fence or a weight is left over from outside this release.'),
    );
  }
  const serving = strays.some((set) => set.available > 0);
  if (!served && !serving && !wants(deployment, revision, stable)) {
    return install(context, `No pod of revision ${revision} was ever available`);
  }
  const wanted = deployment.replicas > 0;
  if (!stable || (wanted && stable.replicas === 0 && strays.length > 0)) {
    const event = warn(
      'Restoring',
      `The stable revision ${revision} is not running, and is started again from its record.`,
    );
    return begin(context, 'Restore', serving && wanted ? 'Growing' : 'Installing', revision, event);
  }
  if (strays.length === 0) return undefined;
  const names = strays.map((set) => set.name).join(', ');
  if ((serving || !wanted) && stable.available === 0) {
    const message = `ReplicaSet ${names} runs while the stable revision ${revision} has no available pod. Scale it to zero to go on.`;
    return stay(context, { ...waitingForPods(message), warning: true });
  }
  return begin(
    context,
    'Tidy',
    'Retiring',
    revision,
    warn('Tidying', `ReplicaSet ${names} runs beside the stable revision, and is retired.`),
  );
}

/** Begins a release if the Deployment asks for a revision that is neither stable nor rejected. */
function startIfTemplateChanged(context: DeploymentContext, { revision, origin, served }: StableRecord): StageResult {
  const { state, deployment, stable } = context;
  if (wants(deployment, revision, stable)) {
    if (!served && deployment.replicas > 0) {
      const problem = stable?.failure ?? podProblem(context, revision);
      return stay(
        context,
        waitingForPods(`Waiting for an available pod of revision ${revision}${problem ? `: ${problem}` : ''}.`),
      );
    }
    // When the option is switched off, the Deployment is applied before the spec says so.
    const resumable = context.spec.pausedBy === 'AdmissionPolicy' && deployment.underPolicy;
    const changes: Change[] = resumable && deployment.paused ? [{ op: 'resume', deployment }] : [];
    const phase = origin === 'Promoted' ? 'Promoted' : 'Stable';
    return stay(context, { phase, reason: origin, message: `Revision ${revision} is stable${HOW[origin]}.` }, changes);
  }
  if (state.rejected) {
    const { reason, message } = state.rejected;
    const { rejectedPod: pod } = state;
    const kept = pod?.revision === state.rejected.revision ? ` ${describeRejectedPod(pod)}` : '';
    const said = `${message} Revision ${revision} is still stable.${kept}`;
    return stay(context, { phase: 'RolledBack', reason, message: said }, removeIdleTwins(context));
  }
  const next = deployment.fingerprint;
  if (deployment.replicas === 0) {
    const message =
      `The Deployment has no replicas, so revision ${next} cannot be judged yet, and ${revision} will wake first. ` +
      'To make it stable unjudged, order promote --full.';
    return stay(
      context,
      { phase: 'Progressing', reason: 'ScaledToZero', message, stallsAs: 'ScaledToZero' },
      removeIdleTwins(context),
    );
  }
  const message = `Releasing revision ${next} beside the stable revision ${revision}.`;
  return begin(context, 'Canary', 'Waiting', next, { type: 'Normal', reason: 'ReleaseStarted', message });
}

/** Why the pods of a revision are not available. It is asked in time for the report that the release is stalled. */
function podProblem(context: DeploymentContext, revision: string): string | undefined {
  const {
    namespace,
    selector: { matchLabels },
  } = context.deployment;
  const about = { namespace, selector: { ...matchLabels, [REVISION_LABEL]: revision } };
  const next = (last?: number) => (last === undefined ? stallsAt(context) - 5000 : last + 60_000);
  return context.effects.ask('pods', about, next)?.value?.problem;
}

function waitingForPods(message: string): Report {
  return { phase: 'Progressing', reason: 'WaitingForPods', message, stallsAs: OVERDUE };
}

function stay({ state }: ReleaseContext, report: Report, changes: readonly Change[] = []): StageResult {
  return { state, report, changes };
}
