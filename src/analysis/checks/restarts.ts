// Crashes of the canary's containers. They are read from its pods, so they need no metrics.
import { type Infer, object } from '../../core/schema';
import { timestamp } from '../../core/time';
import type { Crash, PodRestarts } from '../queries';
import type { CheckState } from '../state';
import { type CheckContext, type CheckKind, type Measurement, nextLook } from './kind';

const schema = object("Crashes of the canary's containers, beside the stable revision's.", {});
type Spec = Infer<typeof schema>;

/** A crash that costs a pod its readiness is seen at once. The looks between are for those that do not. */
const LOOK_MILLIS = 30_000;
/** How long the stable pods are given to show that they share the cause, as with a liveness probe on a database. */
const SHARED_MILLIS = 20_000;
/** A container often exits once or twice at its start, before its sidecar is up. */
const FALSE_START = { seconds: 10, restarts: 2 };
/** Crashes are excused if pods that crash twice as often as the stable ones would have so many with this chance. */
const LEAST_CHANCE = 0.05;
const HOUR_MILLIS = 3_600_000;

export const restarts: CheckKind<Spec> = {
  schema,
  describe: () => 'no more than stable',

  measure(_spec, context) {
    const { namespace, ask, now } = context;
    const { podSelector: selector, available } = context.canary;
    const hasWorked = available > 0 || context.state.restarts || context.isWorker;
    if (!hasWorked) return { state: context.state, at: context.startedAt };
    const next = (last?: number) => (last === undefined ? now : nextLook(last, LOOK_MILLIS, context));
    const reply = ask('restarts', { namespace, selector, available }, next);
    const state = reply?.value ? withCrashes(context, reply.value.pods) : context.state;
    if (reply?.error !== undefined) {
      return { state, at: reply.at, status: { verdict: 'SourceError', message: reply.error } };
    }
    if (state.failures) return besideStable(context, state, reply?.at);
    return {
      state,
      at: reply?.at,
      status: reply && { verdict: 'Pass', value: '0', message: 'no container has crashed' },
    };
  },
};

/**
 * A pod's restarts count from when it is first ready, and a worker's from its start, since it takes work before that.
 * An evicted pod is replaced, and has none.
 */
function withCrashes({ state, isWorker }: CheckContext, pods: readonly PodRestarts[]): CheckState {
  const fromStart = isWorker ? Object.fromEntries(pods.map(({ name }) => [name, 0])) : {};
  const known = { ...fromStart, ...state.restarts };
  const followed = pods.filter(({ name, ready }) => ready || Object.hasOwn(known, name));
  // Crashes that the stable pods have excused go with the pods that had them. After a scale to zero, the new stable
  // pods could not excuse them again.
  const areGone = state.failedAt === undefined && !pods.some(({ name }) => Object.hasOwn(state.restarts ?? {}, name));
  let { failures, exit } = isWorker && areGone ? ({} as Partial<CheckState>) : state;
  for (const { name, restarts: count, lastCrash } of followed) {
    const fresh = Object.hasOwn(known, name) ? count - known[name] : 0;
    if (fresh <= 0 || !lastCrash || isFalseStart(lastCrash, count)) continue;
    failures = (failures ?? 0) + fresh;
    const { container, reason, exitCode } = lastCrash;
    exit = `container ${container} of pod ${name} ended with ${reason}, exit code ${exitCode}`;
  }
  return { ...state, failures, exit, restarts: Object.fromEntries(followed.map((pod) => [pod.name, pod.restarts])) };
}

function isFalseStart({ ranSeconds, reason }: Crash, count: number): boolean {
  return ranSeconds < FALSE_START.seconds && count <= FALSE_START.restarts && reason !== 'OOMKilled';
}

function besideStable(context: CheckContext, state: CheckState, at?: number): Measurement {
  const { namespace, ask, now } = context;
  const selector = context.stable.podSelector;
  const { failures = 0, failedAt, exit } = state;
  const reply = ask('restarts', { namespace, selector }, (last) => (last === undefined ? now : last + SHARED_MILLIS));
  if (!reply) return { state, suspected: failedAt !== undefined };
  if (!reply.value) return { state, at, status: { verdict: 'SourceError', message: reply.error } };

  const usual = usualCrashes(context, reply.value.pods) * Object.keys(state.restarts ?? {}).length;
  const value = `${failures}`;
  const message = `the canary has crashed ${failures === 1 ? 'once' : `${failures} times`}: ${exit}`;
  if (chanceOfAtLeast(failures, 2 * usual) > LEAST_CHANCE) {
    const status = { verdict: 'Pass' as const, value, message: `${message}; stable pods crash too` };
    return { state: { ...state, failedAt: undefined }, at, status };
  }
  const since = failedAt ?? timestamp(reply.at);
  const verdict = reply.at >= Date.parse(since) + SHARED_MILLIS ? 'Fail' : 'NoData';
  return { state: { ...state, failedAt: since }, at, suspected: true, status: { verdict, value, message } };
}

/** How often a stable pod crashes in as long as the release has lasted, by those that have in the last hour. */
function usualCrashes({ startedAt, now }: CheckContext, pods: readonly PodRestarts[]): number {
  const crashes = pods.map(({ restarts: count, createdAt, lastCrash }) => {
    if (!lastCrash || lastCrash.at < now - HOUR_MILLIS || isFalseStart(lastCrash, count)) return 0;
    return Math.max(Number(lastCrash.at > startedAt), (count * (now - startedAt)) / (now - createdAt));
  });
  return crashes.reduce((sum, each) => sum + each, 0) / Math.max(1, pods.length);
}

/** The tail of the Poisson distribution. */
function chanceOfAtLeast(count: number, mean: number): number {
  if (count <= mean) return 1;
  let [fewer, term] = [0, Math.exp(-mean)];
  for (let i = 1; i <= count; i++) [fewer, term] = [fewer + term, (term * mean) / i];
  return 1 - fewer;
}
