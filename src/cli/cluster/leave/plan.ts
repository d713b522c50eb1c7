// Plans `cdk8s-mesh leave`, which takes a Deployment out of canary releases. It runs the controller's own rollback, as
// for a CanaryRelease that is being deleted, and then unpauses the Deployment.
import type { Release } from '../../../kube/views';
import { decide, type Decision } from '../../../release/decide';
import type { Observed, PodTemplate } from '../../../release/observed';
import { handedOver, type ReleaseContext } from '../../../release/context';
import { hasPeers } from '../../../release/group/barriers';
import { isDecided, liveRound, peersOf } from '../../../release/group/round';
import { begin, giveUp } from '../../../release/stages/transitions';
import { isWorker } from '../../../release/api/spec';
import type { ReleaseState } from '../../../release/api/status';
import { parseTemplate } from '../../../release/template';
import { hasLeftovers, steer } from '../../../release/traffic';
import { contextFor } from '../snapshot';

/**
 * The value of the controller label while `leave` runs. No controller has this class, so none acts on the release.
 */
export const LEAVING_CLASS = 'cdk8s-mesh-leave';

const LEAVING = { reason: 'ReleaseDeleted', message: 'The release is being left.' };

/** The next decision towards no canary, with Services and routes at rest. It is over when the status has no attempt. */
export function windDown(release: Release, seen: Observed, now: number): Decision {
  // The finalizer stays until the Deployment has been unpaused, so `decide` is not told of it.
  const observed = {
    ...seen,
    release: { ...release, deleting: true, hasFinalizer: false, order: undefined },
    configCopies: undefined,
  };
  return decide(
    release.spec,
    { ...release.status, ...leavingState(contextFor(release, observed, now)) },
    observed,
    now,
  );
}

/** `decide()` rolls back a deleted release's canary, but neither ends other attempts nor tidies up, so this does. */
function leavingState(context: ReleaseContext): ReleaseState {
  const { state, unowned } = context;
  const { attempt } = state;
  // A participant ends as its group does, which `decide()` sees to. No check can be answered here.
  if (attempt && hasPeers({ ...context, attempt })) {
    return isDecided(state) ? { ...state, attempt: { ...attempt, hurried: true } } : state;
  }
  if (attempt) {
    return attempt.givenUp || ['Retiring', 'RollingBack', 'Finishing'].includes(attempt.stage)
      ? state
      : giveUp({ ...context, attempt }, LEAVING).next;
  }
  if (unowned.length === 0 && !hasLeftovers(context)) return state;
  return begin(context, 'Tidy', 'RollingBack', state.stable?.revision ?? '', { type: 'Normal', ...LEAVING }).next;
}

/** The revision that the Deployment has to ask for, so that resuming it restarts no pod. Nothing if it does already. */
export function revisionToRestore(context: ReleaseContext): { revision: string; template: PodTemplate } | undefined {
  const { deployment, stable, otherRevisions, state } = context;
  // A Deployment that a person has resumed is meant to roll out its own template.
  if (!deployment?.paused) return undefined;
  const running = stable?.replicas ? stable : [...otherRevisions].sort((a, b) => b.available - a.available).at(0);
  const kept = running?.template ? { revision: running.revision, template: running.template } : state.stable;
  return kept && kept.template !== deployment.template
    ? { revision: kept.revision, template: parseTemplate(kept.template) }
    : undefined;
}

/** What will be done, in order. */
export function describePlan(context: ReleaseContext): string[] {
  const { spec, state, observed, deployment, unowned, otherRevisions } = context;
  const deletion = `Delete CanaryRelease ${observed.release.name}`;
  if (observed.claimedBy) return [`${deletion} and nothing else, since ${observed.claimedBy} acts on its objects`];
  if (isBoundToBePromoted(context)) {
    return [
      `Finish the promotion of revision ${state.attempt?.revision}, since its group has passed`,
      `Resume Deployment ${deployment?.name}`,
      deletion,
    ];
  }
  const { changes } = steer(context, { weight: 0 });
  const routes = changes.flatMap((change) =>
    change.op === 'weigh' ? `${change.route.kind} ${change.route.namespace}/${change.route.name}` : [],
  );
  const services = changes.flatMap((change) =>
    'service' in change && change.service.fencedBy ? change.service.name : [],
  );
  const removed = [...unowned, ...(state.attempt?.stage === 'Retiring' ? otherRevisions : [])].map(({ name }) => name);
  const delay = isWorker(spec.target) ? '' : `, after the settle delay of ${spec.settleSeconds}s`;
  const restored = revisionToRestore(context);
  return [
    isBetweenBatches(context) &&
      `Replace the pods of ReplicaSet ${context.canary?.name} with stable ones, since its batches have begun`,
    routes.length > 0 && `Send all traffic to the stable revision in ${routes.join(', ')}`,
    removed.length > 0 && `Remove the pods of ReplicaSet ${removed.join(', ')}${delay}`,
    services.length > 0 && `Restore the selector of Service ${services.join(', ')}`,
    restored &&
      `Put the template of revision ${restored.revision} back in Deployment ${deployment?.name}, ` +
        `in place of ${deployment?.fingerprint}`,
    deployment?.underPolicy && `Take Deployment ${deployment.name} out of the admission policy`,
    deployment?.paused && `Resume Deployment ${deployment.name}`,
    deletion,
  ].filter((action) => typeof action === 'string');
}

function isBoundToBePromoted(context: ReleaseContext): boolean {
  const round = liveRound(context.state);
  if (!round) return false;
  return isDecided(context.state) || peersOf(context, round).some((peer) => peer.round?.decision === 'Promote');
}

function isBetweenBatches({ state: { attempt }, canary, stable }: ReleaseContext): boolean {
  return Boolean(attempt?.batched && attempt.stage !== 'Retiring' && canary && handedOver(canary) && stable?.replicas);
}
