// Keeps one pod of a rejected revision for its logs, and removes it when its time is up.
import type { PodRestarts } from '../analysis/queries';
import { timestamp } from '../core/time';
import { REVISION_LABEL } from './api/names';
import { isWorker } from './api/spec';
import type { Cause, PodKeeping, RejectedPod } from './api/status';
import type { Change } from './change';
import { type AttemptContext, type ReleaseContext, withAttempt } from './context';
import type { ReleaseEvent } from './effects';
import type { ReplicaSetView } from './observed';
import { splitsByPods } from './pod-shares';
import { transition, type Transition } from './result';

/** How long keeping a pod may delay the removal of the others, which by then get no traffic. */
const KEEPING_MILLIS = 5000;

export const KEEPS_REJECTED_POD = 'KeepsRejectedPod';
const NOT_PERMITTED = 'Set keepRejectedPods on the CanaryController, so that it may patch and delete pods.';

/** The rollback waits for these changes before it removes any pod. */
interface Keeping {
  readonly kind: 'keeping';
  readonly changes: readonly Change[];
}

/** Chooses a pod and takes it out of its ReplicaSet, once that is drained. Returns nothing when the others may go. */
export function keepRejectedPod(context: AttemptContext): Transition | Keeping | undefined {
  const { spec, state, attempt, observed, deployment, canary, effects, now } = context;
  const { podKeeping: keeping } = attempt;
  if (keeping?.ended) return undefined;
  const wanted = spec.keepRejectedPodSeconds && deployment && canary?.replicas && !observed.release.deleting;
  if (!keeping) {
    const rejected = attempt.purpose === 'Canary' && state.rejected?.revision === attempt.revision;
    // A pod that outlasted its lanes would call the other members' stable pods.
    const harmless = !splitsByPods(context) && !attempt.lane;
    return wanted && rejected && harmless ? storeKeeping(context, { since: timestamp(now) }) : undefined;
  }

  const { pod } = keeping;
  if (pod && exists(context, pod)) {
    const podKeeping = { since: keeping.since, ended: true };
    const next = withAttempt(context, { podKeeping }, { rejectedPod: pod }).state;
    return transition(next, { type: 'Normal', reason: 'PodKept', message: describeRejectedPod(pod) });
  }
  if (!wanted) return keepNone(context, keeping, 'The release or its pods have changed meanwhile.');
  if (!observed.rejectedPods) return keepNone(context, keeping, NOT_PERMITTED);
  if (pod && observed.refusal) return keepNone(context, keeping, `The API server has refused: ${observed.refusal}.`);
  if (effects.due(Date.parse(keeping.since) + KEEPING_MILLIS)) {
    return keepNone(context, keeping, `That took more than ${KEEPING_MILLIS / 1000}s.`);
  }
  if (pod) return { kind: 'keeping', changes: [{ op: 'keepPod', name: pod.name, replicaSet: canary }] };

  const selector = { ...deployment.selector.matchLabels, [REVISION_LABEL]: canary.revision };
  const once = (last?: number) => (last === undefined ? now : Infinity);
  const reply = effects.ask('restarts', { namespace: canary.namespace, selector }, once);
  if (!reply) return { kind: 'keeping', changes: [] };
  if (!reply.value) return keepNone(context, keeping, `Its pods cannot be listed: ${reply.error}.`);
  const chosen = [...reply.value.pods].sort(mostUsefulFirst).at(0);
  if (!chosen) return keepNone(context, keeping, 'It has none.');
  return storeKeeping(context, { ...keeping, pod: rejectedPodOf(context, canary, chosen) });
}

function storeKeeping(context: AttemptContext, podKeeping: PodKeeping, event?: ReleaseEvent): Transition {
  return transition(withAttempt(context, { podKeeping }).state, event);
}

function keepNone(context: AttemptContext, { since }: PodKeeping, why: string): Transition {
  const message = `No pod of revision ${context.attempt.revision} is kept. ${why}`;
  return storeKeeping(context, { since, ended: true }, { type: 'Warning', reason: 'PodNotKept', message });
}

/** Prefers the pod that crashed last, then a ready one, and then the oldest. */
function mostUsefulFirst(a: PodRestarts, b: PodRestarts): number {
  const byCrash = (b.lastCrash?.at ?? 0) - (a.lastCrash?.at ?? 0);
  return byCrash || Number(b.ready) - Number(a.ready) || a.createdAt - b.createdAt;
}

function rejectedPodOf(
  { spec, now }: ReleaseContext,
  { namespace, revision }: ReplicaSetView,
  pod: PodRestarts,
): RejectedPod {
  const { name, lastCrash } = pod;
  const which = lastCrash ? `-c ${lastCrash.container} --previous` : '--all-containers';
  const until = timestamp(now + (spec.keepRejectedPodSeconds ?? 0) * 1000);
  return { name, revision, until, logs: `kubectl logs -n ${namespace} ${name} ${which}` };
}

function exists({ observed: { rejectedPods = [] } }: ReleaseContext, { name }: RejectedPod): boolean {
  return rejectedPods.some((pod) => pod.name === name);
}

/**
 * Drops the record of a kept pod, which `removeRejectedPods` then deletes. Besides its time being up, there are two
 * reasons. When the option is switched off, the NetworkPolicy that isolates the pod goes. And when its revision is
 * retried, a query that selects pods by name would take it for one of the new canary's.
 */
export function forgetRejectedPod(context: ReleaseContext): Transition | undefined {
  const { spec, state, observed, effects } = context;
  const { rejectedPod: pod, attempt } = state;
  if (!pod || !observed.rejectedPods) return undefined;
  const retried = attempt?.revision === pod.revision && !attempt.givenUp;
  const stays = spec.keepRejectedPodSeconds && !retried && exists(context, pod) && !effects.due(Date.parse(pod.until));
  return stays ? undefined : transition({ ...state, rejectedPod: undefined });
}

/** Deletes the kept pods that the status does not name. Only a pod with the release's label can be among them. */
export function removeRejectedPods({ state, observed: { rejectedPods = [] } }: ReleaseContext): Change[] {
  const named = [state.rejectedPod?.name, state.attempt?.podKeeping?.pod?.name];
  return rejectedPods.filter(({ name }) => !named.includes(name)).map((pod) => ({ op: 'deletePod', pod }));
}

/** Why no pod could be kept although the spec asks for it. The status says so before a rollback needs it. */
export function whyNoPodIsKept(context: ReleaseContext): Cause | undefined {
  const { spec, target, observed } = context;
  if (!spec.keepRejectedPodSeconds) return undefined;
  if (splitsByPods(context)) {
    const how = isWorker(target) ? 'taking work' : 'serving the connections that callers hold open';
    return { reason: 'WouldKeepWorking', message: `No rejected pod is kept, because it would go on ${how}.` };
  }
  if (observed.rejectedPods) return undefined;
  return { reason: 'NotPermitted', message: `No rejected pod can be kept. ${NOT_PERMITTED}` };
}

export function describeRejectedPod({ name, revision, until, logs }: RejectedPod): string {
  return `Pod ${name} of revision ${revision} is kept until ${until}. For its logs: ${logs}`;
}
