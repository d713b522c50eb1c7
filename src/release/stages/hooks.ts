// The hooks whose replies steer a release.
import { timestamp } from '../../core/time';
import { type HookSpec, type HookType, settingsOf } from '../api/hooks';
import type { Cause, HookState } from '../api/status';
import type { AttemptContext, Wait } from '../context';
import { phaseOf } from '../notifications';
import type { Answer } from '../queries';

/** How soon a hook that has not passed is asked again. */
const RETRY_MILLIS = 5000;

/**
 * Nothing, where all have passed. Otherwise one of: something to remember first, a cause to roll back, or a reason to
 * wait.
 */
export type HookOutcome =
  | { readonly hooks: readonly HookState[] }
  | { readonly failed: Cause }
  | { readonly wait: Wait }
  | undefined;

export interface HookOccasion {
  readonly occasion: string;
  readonly step: number;
  readonly weight: number;
}

export function hooksOf({ spec, attempt }: AttemptContext, ...types: HookType[]): HookSpec[] {
  return attempt.hurried || attempt.purpose !== 'Canary'
    ? []
    : (spec.hooks ?? []).filter(({ type }) => types.includes(type));
}

/** Asks the hooks of a type in their order, each once those before it have passed. */
export function consult(context: AttemptContext, type: HookType, asking: HookOccasion): HookOutcome {
  for (const hook of hooksOf(context, type)) {
    const outcome = consultOne(context, hook, asking);
    if (outcome) return outcome;
  }
  return undefined;
}

/** A `rollback` hook is the other way round: one that passes rolls the release back. */
export function rollbackAsked(context: AttemptContext, asking: HookOccasion): Cause | undefined {
  const hook = hooksOf(context, 'rollback').find(
    (candidate) => ask(context, candidate, asking, (last) => last + RETRY_MILLIS)?.value,
  );
  return hook && { reason: 'RollbackHook', message: `Hook ${hook.name} asked for a rollback.` };
}

function consultOne(context: AttemptContext, hook: HookSpec, asking: HookOccasion): HookOutcome {
  const {
    attempt: { hooks = [] },
    now,
  } = context;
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
    context,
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
  context: AttemptContext,
  hook: HookSpec,
  asking: HookOccasion,
  next: (last: number) => number,
  calledAt?: number,
): Answer<'hook'> | undefined {
  const {
    observed: {
      release: { namespace, name },
    },
    attempt: { id, revision },
    effects,
    now,
  } = context;
  const call = {
    hook,
    namespace,
    name,
    phase: phaseOf(context.state),
    revision,
    ...asking,
    occasion: `${id} ${asking.occasion}`,
  };
  return effects.ask('hook', call, (last = calledAt) => (last === undefined ? now : next(last)));
}
