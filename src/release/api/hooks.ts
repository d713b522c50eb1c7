import { MAX_SECONDS, type Problem, repeatedNames, whole } from '../../core/problems';
import { urlProblem } from '../../core/urls';

/** Flagger's kinds of webhook. The last two are only told, and their replies change nothing. */
export const HOOK_TYPES = [
  'confirm-rollout',
  'pre-rollout',
  'rollout',
  'confirm-traffic-increase',
  'confirm-promotion',
  'rollback',
  'post-rollout',
  'event',
] as const;
export type HookType = (typeof HOOK_TYPES)[number];

export interface HookSpec {
  readonly name: string;
  readonly type: HookType;
  readonly url: string;
  readonly metadata?: Readonly<Record<string, string>>;
  readonly timeoutSeconds?: number;
  /** How often a `pre-rollout` or `rollout` hook may fail in one release. One more failure rolls it back. */
  readonly failureLimit?: number;
  /** How long a `confirm-` hook may stay closed before the release is rolled back. */
  readonly deadlineSeconds?: number;
  /** How often a `rollout` hook that has passed is called again within a step. */
  readonly intervalSeconds?: number;
}

const HOOK_DEFAULTS = { timeoutSeconds: 10, failureLimit: 2, deadlineSeconds: 24 * 3600, intervalSeconds: 60 } as const;
export const MAX_HOOKS = 20;

export const ALERT_FORMATS = ['Slack', 'Teams', 'Json'] as const;
export type AlertFormat = (typeof ALERT_FORMATS)[number];

/** The least grave first. */
export const SEVERITIES = ['Info', 'Warning', 'Error'] as const;
export type AlertLevel = (typeof SEVERITIES)[number];

/** Exactly one of `url` and `secretUrl` is set. */
export interface AlertSpec {
  readonly name: string;
  readonly format: AlertFormat;
  readonly url?: string;
  /** The name of a secret URL that the controller holds. */
  readonly secretUrl?: string;
  /** The least that is told. Unset means `Info`. */
  readonly severity?: AlertLevel;
}

export const MAX_ALERTS = 20;
export const SECRET_URL_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** The phases of Flagger that a payload can name. */
export type HookPhase =
  | 'Initializing'
  | 'Initialized'
  | 'Waiting'
  | 'Progressing'
  | 'Promoting'
  | 'Finalising'
  | 'Succeeded'
  | 'Failed';

/** Where a hook stands in the current attempt. */
export interface HookState {
  readonly name: string;
  /**
   * What it is being asked about, such as a step. A hook that has passed for an occasion is not asked about it again.
   */
  readonly occasion: string;
  readonly since: string;
  readonly passed: boolean;
  readonly failures: number;
  /** When the last call that has been counted was made. */
  readonly calledAt?: string;
}

/** One call of a hook. */
export interface HookCall {
  readonly hook: HookSpec;
  /** Tells one question from another. It is not sent. */
  readonly occasion?: string;
  readonly namespace: string;
  readonly name: string;
  readonly phase: HookPhase;
  readonly revision: string;
  /** Counted from 1. Zero before the first step. */
  readonly step: number;
  /** For `confirm-traffic-increase` the weight that is asked for, and otherwise the step's. */
  readonly weight: number;
}

/** A hook's settings, with a default for each that is absent or undefined. */
export function settingsOf(hook: HookSpec): Record<keyof typeof HOOK_DEFAULTS, number> {
  return {
    timeoutSeconds: hook.timeoutSeconds ?? HOOK_DEFAULTS.timeoutSeconds,
    failureLimit: hook.failureLimit ?? HOOK_DEFAULTS.failureLimit,
    deadlineSeconds: hook.deadlineSeconds ?? HOOK_DEFAULTS.deadlineSeconds,
    intervalSeconds: hook.intervalSeconds ?? HOOK_DEFAULTS.intervalSeconds,
  };
}

export function hookProblems(hooks: readonly HookSpec[], alerts: readonly AlertSpec[]): Problem[] {
  return [
    whole('the number of hooks', hooks.length, 0, MAX_HOOKS),
    whole('the number of alerts', alerts.length, 0, MAX_ALERTS),
    ...hooks.flatMap(problemsOfHook),
    ...alerts.flatMap(problemsOfAlert),
    ...repeatedNames('hooks', hooks),
    ...repeatedNames('alerts', alerts),
  ];
}

function problemsOfHook(hook: HookSpec): Problem[] {
  const { timeoutSeconds, failureLimit, deadlineSeconds, intervalSeconds } = settingsOf(hook);
  const of = `of hook ${JSON.stringify(hook.name)}`;
  return [
    whole(`the length of the name ${of}`, hook.name.length, 1, 63),
    urlProblem(`the URL ${of}`, hook.url),
    ...Object.entries<unknown>(hook.metadata ?? {}).map(
      ([key, value]) => typeof value !== 'string' && `the metadata ${JSON.stringify(key)} ${of} must be a string`,
    ),
    whole(`the timeout ${of} in seconds`, timeoutSeconds, 1, 3600),
    whole(`the failure limit ${of}`, failureLimit, 0, 1000),
    whole(`the deadline ${of} in seconds`, deadlineSeconds, 1, MAX_SECONDS),
    whole(`the interval ${of} in seconds`, intervalSeconds, 1, MAX_SECONDS),
  ];
}

function problemsOfAlert({ name, url, secretUrl }: AlertSpec): Problem[] {
  // Whoever has pasted the address itself must not find it in a log as well, also not as the alert's name.
  if (secretUrl !== undefined && !SECRET_URL_NAME.test(secretUrl)) {
    return [
      'the secretUrl of an alert must be the name of a Credential.secretUrl on the CanaryController, not the address itself',
    ];
  }
  const of = `of alert ${JSON.stringify(name)}`;
  return [
    whole(`the length of the name ${of}`, name.length, 1, 63),
    (url === undefined) === (secretUrl === undefined) &&
      `alert ${JSON.stringify(name)} must set exactly one of url and secretUrl`,
    url !== undefined && urlProblem(`the URL ${of}`, url),
  ];
}
