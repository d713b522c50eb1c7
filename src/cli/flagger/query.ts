// Flagger's canary is a workload of its own. Here both revisions are one Deployment, so a query must pick the canary's
// series another way.
import { Canary } from './canary';

const ACTION = /\{\{-?\s*(.*?)\s*-?\}\}/gs;
const STRING = String.raw`"(?:\\.|[^"\\])*"`;
const SELECTOR = new RegExp(String.raw`\{(?:${STRING}|[^{}"])*\}`, 'g');
const MATCHER = new RegExp(String.raw`\b(\w+)\s*(=~|!~|!=|=)\s*(${STRING})`, 'g');
const BY_CALLER = /\breporter\s*=~?\s*"source"|\bdirection\s*=~?\s*"outbound"/;
const SERVICE_LABELS = new Map([
  ['destination_workload', 'destination_service_name'],
  ['dst_deployment', 'dst_service'],
]);
const WORKLOAD_LABELS = ['destination_workload', 'deployment', 'app'];

export interface Query {
  readonly promql: string;
  /** The actions of the template that have no value here. */
  readonly unknown: string[];
  /** The matchers that were written to tell the canary from the stable revision. */
  readonly narrowed: string[];
}

/** @param valueOf Gives the template's `interval` and `variables.*`. */
export function translateQuery(
  template: string,
  canary: Canary,
  valueOf: (action: string) => string | undefined,
): Query {
  const { object, target, serviceName } = canary;
  const names = new Map([
    ['name', object.name],
    ['namespace', '{{ namespace }}'],
    ['target', target],
    ['service', serviceName],
  ]);
  const unknown: string[] = [];
  const narrowed = new Set<string>();
  const rendered = template
    .trim()
    .replace(/[ \t]+$/gm, '')
    .replace(ACTION, (whole, action: string) => {
      const value = names.get(action) ?? valueOf(action);
      if (value === undefined) unknown.push(whole);
      return value ?? '';
    });
  const translate = (selector: string) =>
    selector.replace(MATCHER, (matcher, label: string, operator: string, text: string) => {
      const narrow = operator.startsWith('=')
        ? narrowMatcher(label, text.slice(1, -1), BY_CALLER.test(selector), canary)
        : undefined;
      if (narrow) narrowed.add(narrow);
      return narrow ?? matcher;
    });
  const promql = rendered.replace(SELECTOR, translate);
  return { promql, unknown, narrowed: [...narrowed] };
}

function narrowMatcher(
  label: string,
  value: string,
  byCaller: boolean,
  { target, serviceName }: Canary,
): string | undefined {
  const primary = value.startsWith(`${target}-primary`);
  const side = primary ? 'stable' : 'canary';
  const workload = primary ? `${target}-primary` : target;
  const pods = `"{{ ${side}Pods }}"`;
  const isPodPattern = value.startsWith(workload) && /^-?[[.(\\]/.test(value.slice(workload.length));
  if (/(^|_)pod(_name)?$/.test(label) && isPodPattern) return `${label}=~${pods}`;
  if (/service/.test(label) && value === `${serviceName}-canary`) return `${label}="{{ canaryService }}"`;
  if (/service/.test(label) && value === `${serviceName}-primary`) return `${label}="{{ stableService }}"`;
  if (value !== workload) return undefined;
  if (byCaller && SERVICE_LABELS.has(label)) return `${SERVICE_LABELS.get(label)}="{{ ${side}Service }}"`;
  return WORKLOAD_LABELS.includes(label) ? `pod=~${pods}` : undefined;
}
