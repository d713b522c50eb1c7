import type { Change } from '../change';
import { waitingForCopies } from '../config-copies';
import { OVERDUE, stallsAt } from '../deadlines';
import { REVISION_LABEL } from '../api/names';
import { APPLY_GRACE_MILLIS, type Obstacle, obstacle } from '../obstacle';
import type { ReplicaSetView } from '../observed';
import { removeIdleTwins } from '../pods';
import { describeRejectedPod } from '../rejected-pod';
import { type Move, type Report, type Scene, wants, type WithDeployment } from '../scene';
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
export function resting(scene: Scene): Move {
  const {
    state,
    observed: { release },
    deployment,
  } = scene;
  if (release.deleting) {
    return stay(scene, { phase: 'Stable', reason: 'Deleting', message: 'The release is being deleted.' });
  }
  const blocked = obstacle(scene);
  if (blocked || !deployment) return standBack(scene, blocked as Obstacle);
  const here = { ...scene, deployment };
  const following = deployment.paused ? undefined : followKubernetes(here);
  if (following) return following;
  return state.stable
    ? (keepRecord(here, state.stable) ?? mend(here, state.stable) ?? notice(here, state.stable))
    : firstLook(here);
}

function standBack(scene: Scene, { reason, message, since }: Obstacle): Move {
  const { deployment, members, state, notes } = scene;
  const [running, ...others] = members.filter((set) => set.replicas > 0);
  // Resuming the Deployment is a person's order, so what it has rolled out is the stable revision.
  if (deployment?.paused === false && running?.fingerprint === deployment.fingerprint && others.length === 0) {
    if (running.revision !== state.stable?.revision) return adopt({ ...scene, deployment }, running);
  }
  const pending = since !== undefined && !notes.due(since + APPLY_GRACE_MILLIS);
  return stay(scene, { phase: pending ? 'Pending' : 'Stalled', reason, message, warning: !pending });
}

/** While the Deployment is not paused, Kubernetes starts its ReplicaSet, at a first install or after a deletion. */
function followKubernetes(scene: WithDeployment): Move | undefined {
  const { members, deployment, state } = scene;
  const twins = members.filter((set) => set.fingerprint === deployment.fingerprint);
  const current = twins.find((set) => set.replicas > 0) ?? twins.find((set) => set === scene.stable) ?? twins.at(0);
  if (current) return current.revision === state.stable?.revision ? undefined : adopt(scene, current);
  return stay(scene, waitingForPods('Waiting for Kubernetes to start the pods.'));
}

function firstLook(scene: WithDeployment): Move {
  const { members, deployment } = scene;
  const running = members
    .filter((set) => set.replicas > 0)
    .sort((a, b) => b.available - a.available || b.replicas - a.replicas);
  const found = running.at(0) ?? members.find((set) => set.fingerprint === deployment.fingerprint);
  return found ? adopt(scene, found) : install(scene, 'This is the first install');
}

function adopt(
  { state, deployment }: WithDeployment,
  { revision, template, available, replicas }: ReplicaSetView,
): Move {
  // An idle workload cannot show that it works, and is given the benefit of the doubt.
  const served = available > 0 || replicas === 0;
  const stable = recordOf(revision, template ?? deployment.template, 'Adopted', served);
  return {
    next: { ...state, stable },
    event: { type: 'Normal', reason: 'Adopted', message: `Revision ${revision} is the stable one.` },
  };
}

function install(scene: WithDeployment, why: string): Move {
  const lacking = waitingForCopies(scene);
  if (lacking) return stay(scene, lacking);
  const revision = scene.deployment.fingerprint;
  const message = `${why}, so revision ${revision} starts without a canary.`;
  return begin(scene, 'Install', 'Installing', revision, { type: 'Normal', reason: 'Installing', message });
}

function keepRecord(scene: WithDeployment, record: StableRecord): Move | undefined {
  const { state, stable, deployment } = scene;
  // The Deployment has been replaced by one that could never own the recorded revision.
  if (!matches(deployment.selector, record.podLabels)) return { next: { ...state, stable: undefined } };
  if (!record.served && stable && stable.available > 0) {
    return { next: { ...state, stable: { ...record, served: true } } };
  }
  if (state.rejected && !wants(deployment, state.rejected.revision)) return { next: { ...state, rejected: undefined } };
  const updated = wants(deployment, record.revision, stable) ? withServices(scene, record) : undefined;
  return updated && { next: { ...state, stable: updated } };
}

/** Puts right whatever keeps the stable revision from being the only one that runs. */
function mend(scene: WithDeployment, { revision, served }: StableRecord): Move | undefined {
  const { stable, strays, unowned, deployment } = scene;
  const warn = (reason: string, message: string) => ({ type: 'Warning' as const, reason, message });
  if (unowned.length > 0 || hasLeftovers(scene)) {
    return begin(
      scene,
      'Tidy',
      'RollingBack',
      revision,
      warn('Tidying', 'A canary, a fence or a weight is left over from outside this release.'),
    );
  }
  const serving = strays.some((set) => set.available > 0);
  if (!served && !serving && !wants(deployment, revision, stable)) {
    return install(scene, `No pod of revision ${revision} was ever available`);
  }
  const wanted = deployment.replicas > 0;
  if (!stable || (wanted && stable.replicas === 0 && strays.length > 0)) {
    const event = warn(
      'Restoring',
      `The stable revision ${revision} is not running, and is started again from its record.`,
    );
    return begin(scene, 'Restore', serving && wanted ? 'Growing' : 'Installing', revision, event);
  }
  if (strays.length === 0) return undefined;
  const names = strays.map((set) => set.name).join(', ');
  if ((serving || !wanted) && stable.available === 0) {
    const message = `ReplicaSet ${names} runs while the stable revision ${revision} has no available pod. Scale it to zero to go on.`;
    return stay(scene, { ...waitingForPods(message), warning: true });
  }
  return begin(
    scene,
    'Tidy',
    'Retiring',
    revision,
    warn('Tidying', `ReplicaSet ${names} runs beside the stable revision, and is retired.`),
  );
}

/** Begins a release if the Deployment asks for a revision that is neither stable nor rejected. */
function notice(scene: WithDeployment, { revision, origin, served }: StableRecord): Move {
  const { state, deployment, stable } = scene;
  if (wants(deployment, revision, stable)) {
    if (!served && deployment.replicas > 0) {
      const problem = stable?.failure ?? podProblem(scene, revision);
      return stay(
        scene,
        waitingForPods(`Waiting for an available pod of revision ${revision}${problem ? `: ${problem}` : ''}.`),
      );
    }
    // When the option is switched off, the Deployment is applied before the spec says so.
    const resumable = scene.spec.pausedBy === 'AdmissionPolicy' && deployment.underPolicy;
    const changes: Change[] = resumable && deployment.paused ? [{ op: 'resume', deployment }] : [];
    const phase = origin === 'Promoted' ? 'Promoted' : 'Stable';
    return stay(scene, { phase, reason: origin, message: `Revision ${revision} is stable${HOW[origin]}.` }, changes);
  }
  if (state.rejected) {
    const { reason, message } = state.rejected;
    const { rejectedPod: pod } = state;
    const kept = pod?.revision === state.rejected.revision ? ` ${describeRejectedPod(pod)}` : '';
    const said = `${message} Revision ${revision} is still stable.${kept}`;
    return stay(scene, { phase: 'RolledBack', reason, message: said }, removeIdleTwins(scene));
  }
  const next = deployment.fingerprint;
  if (deployment.replicas === 0) {
    const message =
      `The Deployment has no replicas, so revision ${next} cannot be judged yet, and ${revision} will wake first. ` +
      'To make it stable unjudged, order promote --full.';
    return stay(
      scene,
      { phase: 'Progressing', reason: 'ScaledToZero', message, stallsAs: 'ScaledToZero' },
      removeIdleTwins(scene),
    );
  }
  const message = `Releasing revision ${next} beside the stable revision ${revision}.`;
  return begin(scene, 'Canary', 'Waiting', next, { type: 'Normal', reason: 'ReleaseStarted', message });
}

/** Why the pods of a revision are not available. It is asked in time for the report that the release is stalled. */
function podProblem(scene: WithDeployment, revision: string): string | undefined {
  const {
    namespace,
    selector: { matchLabels },
  } = scene.deployment;
  const about = { namespace, selector: { ...matchLabels, [REVISION_LABEL]: revision } };
  const next = (last?: number) => (last === undefined ? stallsAt(scene) - 5000 : last + 60_000);
  return scene.notes.ask('pods', about, next)?.value?.problem;
}

function waitingForPods(message: string): Report {
  return { phase: 'Progressing', reason: 'WaitingForPods', message, stallsAs: OVERDUE };
}

function stay({ state }: Scene, report: Report, changes: readonly Change[] = []): Move {
  return { state, report, changes };
}
