// The hooks whose replies steer a release.
import { timestamp } from '../../core/time';
import type { Answer } from '../questions';
import type { Wait, WithAttempt } from '../scene';
import type { Cause } from '../api/status';
import { phaseOf } from './news';
import { type HookSpec, type HookState, type HookType, settingsOf } from './spec';

/** How soon a hook that has not passed is asked again. */
const RETRY_MILLIS = 5000;

/**
 * Nothing, where all have passed. Otherwise one of: something to remember first, a cause to roll back, or a reason to
 * wait.
 */
export type Counsel =
  | { readonly hooks: readonly HookState[] }
  | { readonly failed: Cause }
  | { readonly wait: Wait }
  | undefined;

export interface Asking {
  readonly occasion: string;
  readonly step: number;
  readonly weight: number;
}

export function hooksOf({ spec, attempt }: WithAttempt, ...types: HookType[]): HookSpec[] {
  return attempt.hurried || attempt.purpose !== 'Canary'
    ? []
    : (spec.hooks ?? []).filter(({ type }) => types.includes(type));
}

/** Asks the hooks of a type in their order, each once those before it have passed. */
export function consult(scene: WithAttempt, type: HookType, asking: Asking): Counsel {
  for (const hook of hooksOf(scene, type)) {
    const counsel = consultOne(scene, hook, asking);
    if (counsel) return counsel;
  }
  return undefined;
}

/** A `rollback` hook is the other way round: one that passes rolls the release back. */
export function rollbackAsked(scene: WithAttempt, asking: Asking): Cause | undefined {
  const hook = hooksOf(scene, 'rollback').find(
    (candidate) => ask(scene, candidate, asking, (last) => last + RETRY_MILLIS)?.value,
  );
  return hook && { reason: 'RollbackHook', message: `Hook ${hook.name} asked for a rollback.` };
}

function consultOne(scene: WithAttempt, hook: HookSpec, asking: Asking): Counsel {
  const {
    attempt: { hooks = [] },
    now,
  } = scene;
  const known = hooks.find(({ name }) => name === hook.name);
  const remember = (state: HookState) => ({ hooks: [...hooks.filter((other) => other !== known), state] });
  if (known?.occasion !== asking.occasion) {
    return remember({
      name: hook.name,
      occasion: asking.occasion,
      since: timestamp(now),
      passed: false,
      failures: known?.failures ?? 0,
    });
  }
  if (known.passed && hook.type !== 'rollout') return undefined;

  const { intervalSeconds, failureLimit, deadlineSeconds } = settingsOf(hook);
  const calledAt = known.calledAt === undefined ? undefined : Date.parse(known.calledAt);
  const answer = ask(
    scene,
    hook,
    asking,
    (last) => last + (known.passed ? intervalSeconds * 1000 : RETRY_MILLIS),
    calledAt,
  );
  const gate = hook.type.startsWith('confirm-');
  // A closed gate is no failure, and storing each of its replies would be a write every few seconds.
  if (answer && answer.at !== calledAt && (answer.value || !gate)) {
    const failures = known.failures + (answer.value ? 0 : 1);
    if (failures > failureLimit) {
      return { failed: { reason: 'HookFailed', message: `Hook ${hook.name} failed: ${answer.error}.` } };
    }
    return remember({ ...known, passed: answer.value !== undefined, failures, calledAt: timestamp(answer.at) });
  }
  if (known.passed) return undefined;

  const why = answer?.error ? `: ${answer.error}` : '';
  if (!gate || !answer) {
    return { wait: { reason: 'WaitingForHook', message: `Waiting for hook ${hook.name} to pass${why}.` } };
  }
  const deadline = Date.parse(known.since) + deadlineSeconds * 1000;
  if (answer.at >= deadline) {
    return {
      failed: {
        reason: 'GateDeadlineExceeded',
        message: `Gate ${hook.name} stayed closed for ${deadlineSeconds}s${why}.`,
      },
    };
  }
  const message = `Waiting until ${timestamp(deadline)} for gate ${hook.name} to open${why}.`;
  return { wait: { reason: 'WaitingForGate', message, warning: true } };
}

/** `calledAt` is the last call that status knows of. It keeps a restarted controller from calling early. */
function ask(
  scene: WithAttempt,
  hook: HookSpec,
  asking: Asking,
  next: (last: number) => number,
  calledAt?: number,
): Answer<'hook'> | undefined {
  const {
    observed: {
      release: { namespace, name },
    },
    attempt: { id, revision },
    notes,
    now,
  } = scene;
  const call = {
    hook,
    namespace,
    name,
    phase: phaseOf(scene.state),
    revision,
    ...asking,
    occasion: `${id} ${asking.occasion}`,
  };
  return notes.ask('hook', call, (last = calledAt) => (last === undefined ? now : next(last)));
}
