import { DECIMAL, MAX_SECONDS, percent, type Problem, repeatedNames, whole } from '../problems';
import { urlProblem } from '../urls';
import { tightened, unknownVariables, VARIABLES } from './variables';

/** Exactly one kind is set. Fractions are decimal strings, because Kubernetes APIs hold no floats. */
export interface CheckSpec {
  readonly name: string;
  readonly successRate?: { readonly minPercent: string };
  readonly latency?: LatencySpec & { readonly maxMillis: number };
  readonly errorsAgainstStable?: { readonly maxRatio: string };
  readonly latencyAgainstStable?: LatencySpec & { readonly maxRatio: string };
  readonly query?: CustomSpec & { readonly promql: string };
  readonly json?: CustomSpec & { readonly url: string; readonly pointer: string; readonly equals?: string };
}

export interface LatencySpec {
  readonly percentile: string;
  /** How long requests are left out after a step has begun or pods have been added. */
  readonly warmUpSeconds?: number;
}

/** A value of the user's own, and the range that it must stay in. */
export interface CustomSpec {
  readonly min?: string;
  readonly max?: string;
  /** How many readings of one release may be out of range. One more rolls it back. */
  readonly failureLimit?: number;
  readonly intervalSeconds?: number;
}

export const CUSTOM_DEFAULTS = { failureLimit: 2, intervalSeconds: 15 } as const;
export const MAX_CHECKS = 20;
export const MAX_QUERY_LENGTH = 8192;

const KINDS = ['successRate', 'latency', 'errorsAgainstStable', 'latencyAgainstStable', 'query', 'json'] as const;

/** Whether a check reads the mesh's own counts of HTTP and gRPC requests. */
export function countsRequests({ query, json }: CheckSpec): boolean {
  return !query && !json;
}

export function checkProblems(checks: readonly CheckSpec[]): Problem[] {
  return [whole('the number of checks', checks.length, 0, MAX_CHECKS), ...checks.flatMap(problemsOf), ...repeatedNames('checks', checks)];
}

function problemsOf(check: CheckSpec): Problem[] {
  const { name, successRate, latency, errorsAgainstStable, latencyAgainstStable, query, json } = check;
  const of = `of check ${JSON.stringify(name)}`;
  if (KINDS.filter((kind) => check[kind]).length !== 1) return [`check ${JSON.stringify(name)} must set exactly one of ${KINDS.join(', ')}`];
  const [timed, compared, custom] = [latency ?? latencyAgainstStable, errorsAgainstStable ?? latencyAgainstStable, query ?? json];
  return [
    whole(`the length of the name ${of}`, name.length, 1, 63),
    successRate ? percent(`the success rate ${of}`, successRate.minPercent) : false,
    latency ? whole(`the latency limit ${of} in milliseconds`, latency.maxMillis, 1, 3_600_000) : false,
    timed ? percent(`the percentile ${of}`, timed.percentile) : false,
    whole(`the warm-up ${of} in seconds`, timed?.warmUpSeconds ?? 0, 0, MAX_SECONDS),
    compared ? ratio(`the ratio ${of}`, compared.maxRatio) : false,
    query ? whole(`the length of the query ${of}`, query.promql.trim().length, 1, MAX_QUERY_LENGTH) : false,
    ...json ? jsonProblems(json, of) : [],
    ...custom ? customProblems(custom, json?.equals !== undefined, of) : [],
    ...unknownVariables(query?.promql ?? json?.url ?? '')
      .map((variable) => `the variable ${JSON.stringify(variable)} ${of} is unknown; there are ${VARIABLES.join(', ')}`),
  ];
}

function ratio(what: string, value: string): Problem {
  const valid = DECIMAL.test(value) && Number(value) >= 1;
  return !valid && `${what} is ${value}; it must be from 1 to 999, with up to six decimals`;
}

function customProblems(given: CustomSpec, hasEquals: boolean, of: string): Problem[] {
  const { min, max, failureLimit = CUSTOM_DEFAULTS.failureLimit, intervalSeconds = CUSTOM_DEFAULTS.intervalSeconds } = given;
  const bounds = [min, max].filter((bound) => bound !== undefined);
  return [
    ...bounds.map((bound) => (bound.trim() === '' || !Number.isFinite(Number(bound))) && `the bound ${bound} ${of} is not a finite number`),
    bounds.length === 0 && !hasEquals && `the range ${of} has no bound, so it could never fail`,
    bounds.length > 0 && hasEquals && `the value ${of} is compared both with a range and with a text`,
    Number(min) > Number(max) && `the range ${of} is empty: ${min} is above ${max}`,
    whole(`the failure limit ${of}`, failureLimit, 0, 1000),
    whole(`the interval ${of} in seconds`, intervalSeconds, 1, MAX_SECONDS),
  ];
}

function jsonProblems({ url, pointer }: NonNullable<CheckSpec['json']>, of: string): Problem[] {
  // A variable in the host would hide where the request goes.
  const plain = /^https?:\/\/[^/?#@{}\s]+([/?]|$)/.test(url) && URL.canParse(url);
  return [
    plain
      ? urlProblem(`the URL ${of}`, tightened(url))
      : `the URL ${of} must start with http:// or https:// and a host, without credentials or variables`,
    !/^(\/([^~]|~[01])*)?$/.test(pointer) && `the pointer ${JSON.stringify(pointer)} ${of} is no JSON Pointer, such as "/data/score"`,
  ];
}
