// Keeps one pod of a rejected revision for its logs, and removes it when its time is up.
import type { PodRestarts } from '../analysis/queries';
import { timestamp } from '../core/time';
import type { Change } from './change';
import { REVISION_LABEL } from './api/names';
import type { ReplicaSetView } from './observed';
import { type Transition, withAttempt, type ReleaseContext, type AttemptContext } from './context';
import type { Cause, PodKeeping, RejectedPod } from './api/status';

/** How long the removal of the other pods may be put off. Their traffic has gone before. */
const KEEPING_MILLIS = 5000;

export const KEEPS_REJECTED_POD = 'KeepsRejectedPod';
const NOT_PERMITTED = 'Set keepRejectedPods on the CanaryController, so that it may patch and delete pods.';

/**
 * What is to be done before the rejected pods are removed, once no proxy sends them a request.
 * It returns nothing when they may go.
 */
export function keepRejectedPod(
  context: AttemptContext,
): Transition | { readonly changes: readonly Change[] } | undefined {
  const { spec, state, attempt, observed, deployment, canary, effects, now } = context;
  const { podKeeping: keeping } = attempt;
  if (keeping?.ended) return undefined;
  const wanted = spec.keepRejectedPodSeconds && deployment && canary?.replicas && !observed.release.deleting;
  if (!keeping) {
    const rejected = attempt.purpose === 'Canary' && state.rejected?.revision === attempt.revision;
    return wanted && rejected
      ? { next: withAttempt(context, { podKeeping: { since: timestamp(now) } }).state }
      : undefined;
  }

  const { pod } = keeping;
  if (pod && exists(context, pod)) {
    const next = withAttempt(
      context,
      { podKeeping: { since: keeping.since, ended: true } },
      { rejectedPod: pod },
    ).state;
    return { next, event: { type: 'Normal', reason: 'PodKept', message: describeRejectedPod(pod) } };
  }
  if (!wanted) return giveUp(context, keeping, 'The release or its pods have changed meanwhile.');
  if (!observed.rejectedPods) return giveUp(context, keeping, NOT_PERMITTED);
  if (pod && observed.refusal) return giveUp(context, keeping, `The API server has refused: ${observed.refusal}.`);
  if (effects.due(Date.parse(keeping.since) + KEEPING_MILLIS)) {
    return giveUp(context, keeping, `That took more than ${KEEPING_MILLIS / 1000}s.`);
  }
  if (pod) return { changes: [{ op: 'keepPod', name: pod.name, replicaSet: canary }] };

  const selector = { ...deployment.selector.matchLabels, [REVISION_LABEL]: canary.revision };
  const once = (last?: number) => (last === undefined ? now : Infinity);
  const reply = effects.ask('restarts', { namespace: canary.namespace, selector }, once);
  if (!reply) return { changes: [] };
  if (!reply.value) return giveUp(context, keeping, `Its pods cannot be listed: ${reply.error}.`);
  const chosen = [...reply.value.pods].sort(mostTellingFirst).at(0);
  if (!chosen) return giveUp(context, keeping, 'It has none.');
  return { next: withAttempt(context, { podKeeping: { ...keeping, pod: recordOf(context, canary, chosen) } }).state };
}

function giveUp(context: AttemptContext, { since }: PodKeeping, why: string): Transition {
  const message = `No pod of revision ${context.attempt.revision} is kept. ${why}`;
  const { state: next } = withAttempt(context, { podKeeping: { since, ended: true } });
  return { next, event: { type: 'Warning', reason: 'PodNotKept', message } };
}

/** The pod that crashed last. Of the others, one that has served, and that for the longest. */
function mostTellingFirst(a: PodRestarts, b: PodRestarts): number {
  const byCrash = (b.lastCrash?.at ?? 0) - (a.lastCrash?.at ?? 0);
  return byCrash || Number(b.ready) - Number(a.ready) || a.createdAt - b.createdAt;
}

function recordOf(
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
 * Drops the record of a pod that is gone or due. Its NetworkPolicy goes with the option, so the pod must too. When its
 * revision is tried again, a query that selects pods by name would take it for one of the new canary's.
 */
export function forgetRejectedPod(context: ReleaseContext): Transition | undefined {
  const {
    spec,
    state,
    state: { rejectedPod: pod, attempt },
    observed,
    effects,
  } = context;
  if (!pod || !observed.rejectedPods) return undefined;
  const retried = attempt?.revision === pod.revision && !attempt.givenUp;
  const stays = spec.keepRejectedPodSeconds && !retried && exists(context, pod) && !effects.due(Date.parse(pod.until));
  return stays ? undefined : { next: { ...state, rejectedPod: undefined } };
}

/** Deletes the kept pods that the status does not name. Only a pod with the release's label can be among them. */
export function removeRejectedPods({ state, observed: { rejectedPods = [] } }: ReleaseContext): Change[] {
  const named = [state.rejectedPod?.name, state.attempt?.podKeeping?.pod?.name];
  return rejectedPods.filter(({ name }) => !named.includes(name)).map((pod) => ({ op: 'deletePod', pod }));
}

/** Why the option has no effect, if it has none. It is said before any rollback has needed it. */
export function whyNoPodIsKept({ spec, observed }: ReleaseContext): Cause | undefined {
  if (!spec.keepRejectedPodSeconds || observed.rejectedPods) return undefined;
  return { reason: 'NotPermitted', message: `No rejected pod can be kept. ${NOT_PERMITTED}` };
}

export function describeRejectedPod({ name, revision, until, logs }: RejectedPod): string {
  return `Pod ${name} of revision ${revision} is kept until ${until}. For its logs: ${logs}`;
}
