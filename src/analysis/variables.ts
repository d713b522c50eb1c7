// What `{{ name }}` stands for in a custom query, a URL or a body, in each query language.
import type { Constraint } from '../core/constraints';
import type { AnalysisContext } from './context';
import { subjectsOf, telemetryNamed } from './telemetry';

/** Kubernetes' names and labels, and patterns made of them. None holds a quote, a backslash, a comma or a space. */
const RELEASE_VARIABLES = [
  'namespace',
  'deployment',
  'stableService',
  'canaryService',
  'stableRevision',
  'canaryRevision',
  'stablePods',
  'canaryPods',
  'stablePodPrefix',
  'canaryPodPrefix',
  'stableBackends',
  'canaryBackends',
] as const;
/** These move with every reading, so the source fills them in. */
const TIME_VARIABLES = ['window', 'from', 'to', 'fromSeconds', 'toSeconds', 'fromMillis', 'toMillis'] as const;

const PLACEHOLDER = /\{\{([^{}]*)\}\}/g;
/** Kubernetes cuts the front of a pod's name to this length, and adds five random characters. */
export const POD_PREFIX_LENGTH = 58;

/** How a query language, or a part of a request, writes the values. */
export interface Language {
  /** What selects the pods whose names have this prefix. */
  pods(prefix: string): string;
  /** Unset where the source sets the range itself, so that no variable tells the time. */
  duration?(seconds: number): string;
  /** Whether it has regular expressions, without which the patterns for backends would be read as syntax. */
  readonly regularExpressions: boolean;
  encode(value: string): string;
}

export const PROMQL: Language = {
  pods: (prefix) => `${prefix.replaceAll('.', '[.]')}[a-z0-9]{5}`,
  duration: (seconds) => `${seconds}s`,
  regularExpressions: true,
  encode: (value) => value,
};
export const NRQL: Language = { ...PROMQL, duration: undefined };
export const DATADOG: Language = {
  ...PROMQL,
  pods: (prefix) => `${prefix}*`,
  duration: String,
  regularExpressions: false,
};
/** CloudWatch has no wildcard, but a term of `SEARCH` without quotes matches the names that hold its words. */
export const CLOUD_WATCH: Language = { ...NRQL, pods: (prefix) => prefix.replace(/-$/, ''), regularExpressions: false };
/** For a URL and for a form. */
export const URL_ENCODED: Language = { ...PROMQL, encode: encodeURIComponent };
export const JSON_ENCODED: Language = { ...PROMQL, encode: (value) => JSON.stringify(value).slice(1, -1) };

/** In epoch milliseconds. */
export interface TimeRange {
  readonly from: number;
  readonly to: number;
}

export function variablesIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name]) => name.trim());
}

export function knownVariables({ regularExpressions, duration }: Language): Constraint<string> {
  const all = [...RELEASE_VARIABLES, ...(duration ? TIME_VARIABLES : [])];
  return onlyVariables(all.filter((name) => regularExpressions || !name.endsWith('Backends')));
}

export function onlyVariables(known: readonly string[]): Constraint<string> {
  // This takes any character that cannot be printed for a space, since JavaScript knows more spaces than RE2.
  const knownPlaceholder = String.raw`\{\{[^!-~]*(${known.join('|')})[^!-~]*\}\}`;
  const choices = `there are ${known.join(', ')}`;
  return {
    cel: `self.findAll(r'${PLACEHOLDER.source}').size() == self.findAll(r'${knownPlaceholder}').size()`,
    message: `holds an unknown variable; ${choices}`,
    problems: (text, wording) =>
      variablesIn(text)
        .filter((name) => !known.includes(name))
        .map((name) => `the variable ${JSON.stringify(name)}${wording.of} is unknown; ${choices}`),
  };
}

/** Without the spaces within its placeholders, which no request carries. */
export function tightened(text: string): string {
  return text.replace(PLACEHOLDER, (_, name: string) => `{{${name.trim()}}}`);
}

/** Fills in all but the time, which is left for `withRange`. */
export function fillIn(text: string, context: AnalysisContext, language = PROMQL): string {
  const { spec, namespace, deployment, stable, canary, backends } = context;
  const subjects = subjectsOf({ namespace, stableService: stable.service, canaryService: canary.service, backends });
  const { pattern } = telemetryNamed(spec.telemetry);
  const values: Record<(typeof RELEASE_VARIABLES)[number], string> = {
    namespace,
    deployment,
    stableService: stable.service,
    canaryService: canary.service,
    stableRevision: stable.revision,
    canaryRevision: canary.revision,
    stablePods: language.pods(podPrefix(stable.replicaSet)),
    canaryPods: language.pods(podPrefix(canary.replicaSet)),
    stablePodPrefix: podPrefix(stable.replicaSet),
    canaryPodPrefix: podPrefix(canary.replicaSet),
    stableBackends: pattern(subjects.stable),
    canaryBackends: pattern(subjects.canary),
  };
  return substitute(tightened(text), values, language);
}

/** Fills in a query in PromQL that is about no canary. */
export function fillInNames(text: string, names: { namespace: string; deployment: string }): string {
  return substitute(tightened(text), names, PROMQL);
}

export function withRange(text: string, { from, to }: TimeRange, language = PROMQL): string {
  if (!language.duration) return text;
  const values: Record<(typeof TIME_VARIABLES)[number], string> = {
    window: language.duration(Math.max(1, Math.floor((to - from) / 1000))),
    from: new Date(from).toISOString(),
    to: new Date(to).toISOString(),
    fromSeconds: `${Math.floor(from / 1000)}`,
    toSeconds: `${Math.floor(to / 1000)}`,
    fromMillis: `${from}`,
    toMillis: `${to}`,
  };
  return substitute(text, values, language);
}

/** Fills in the `{{window}}` of a built-in query in PromQL. */
export function withWindow(text: string, millis: number): string {
  return withRange(text, { from: 0, to: millis });
}

/** Why the patterns for pods in a text would not tell the two revisions apart, if they would not. */
export function ambiguityIn(text: string, { stable, canary }: AnalysisContext): string | undefined {
  const same = podPrefix(stable.replicaSet) === podPrefix(canary.replicaSet);
  return same && variablesIn(text).some(selectsPods)
    ? "the Deployment's name is so long that both revisions' pods are named alike; select them by pod-template-hash"
    : undefined;
}

export function selectsPods(variable: string): boolean {
  return /^(stable|canary)Pod(s|Prefix)$/.test(variable);
}

function substitute(text: string, values: Record<string, string>, { encode }: Language): string {
  return text.replace(PLACEHOLDER, (placeholder, name: string) =>
    Object.hasOwn(values, name) ? encode(values[name]) : placeholder,
  );
}

export function podPrefix(replicaSet: string): string {
  return `${replicaSet}-`.slice(0, POD_PREFIX_LENGTH);
}
