// The table of HTTP routes that istiod gives a proxy for one host, and how a request goes down it.
import { quote } from '../../../core/findings';
import type { Entry } from '../../../core/manifests';
import type { Condition, Layer } from '../../common/route';
import { followFirst, passes, requestMismatch } from '../../common/trace/matching';
import type { Arrival, Trace } from '../../common/trace/model';
import { mergedHttpRules, type MergedRule } from '../delegates';
import { type IstioMatch, MESH } from '../parse';
import { act } from './action';
import type { Registry } from './registry';

/** One match of a rule, which is one route to Envoy. */
export interface TableRow {
  readonly rule: MergedRule;
  readonly match: IstioMatch;
  /** Why this proxy never gets the row. */
  readonly withheld?: string;
}

export const isDelivered = ({ withheld }: TableRow): boolean => withheld === undefined;

/** istiod ends a VirtualService's rows at its first catch-all. */
export function rowsOf(virtualService: Entry, call: Arrival, registry: Registry): TableRow[] {
  const rows = mergedHttpRules(virtualService, registry.manifests).flatMap((rule) =>
    rule.matches.map((match) => ({ rule, match, withheld: rule.dropped ?? proxyMismatch(match, call, 'http') })),
  );
  const last = rows.findIndex((row) => isDelivered(row) && isCatchAll(row.match));
  return last < 0 ? rows : rows.slice(0, last + 1);
}

export function throughTable(rows: readonly TableRow[], call: Arrival, registry: Registry): Trace {
  return followFirst(
    rows.map(({ rule, match, withheld }) => ({
      rule,
      mismatch: () => withheld ?? requestMismatch(conditionsToTest(match, call), call),
      act: () => act(rule, match, call, registry),
    })),
  );
}

/** Leaves out a path that the request meets once case is ignored. Envoy never ignores it for a regex. */
function conditionsToTest({ conditions, ignoreUriCase }: IstioMatch, { path }: Arrival): readonly Condition[] {
  const isMetInAnyCase = ({ part, text }: Condition): boolean =>
    part === 'path' &&
    text.kind !== 'regex' &&
    passes({ ...text, value: text.value.toLowerCase() }, path.toLowerCase());
  return ignoreUriCase ? conditions.filter((condition) => !isMetInAnyCase(condition)) : conditions;
}

/** Why istiod leaves a match out of this proxy's configuration, if it does. */
export function proxyMismatch(match: IstioMatch, call: Arrival, layer: Layer): string | undefined {
  const { port, gateways, sourceNamespace, sourceLabels } = match;
  if (port !== undefined && port !== call.port) return `it is for port ${port}, not ${call.port}`;
  if (gateways.length > 0 && !gateways.includes(call.gateway ?? MESH)) {
    return `it is for the gateways ${quote(gateways)}`;
  }
  // Istio ignores the source of an HTTP match that names gateways, and of a TCP or TLS match on a gateway.
  if (layer === 'http' ? gateways.length > 0 : call.gateway) return undefined;
  if (sourceNamespace && sourceNamespace !== call.namespace) {
    return `it is for callers in ${quote(sourceNamespace)}, not ${quote(call.namespace)}`;
  }
  const lacking = Object.entries(sourceLabels).find(([key, value]) => call.labels[key] !== value);
  return lacking && `it is for callers with the label ${quote(lacking.join('='))}`;
}

/** Whether istiod itself takes a match for a catch-all. It knows only these ways to write one. */
export function isCatchAll({ conditions }: IstioMatch): boolean {
  return conditions.every(
    ({ part, text: { kind, value } }) =>
      part === 'path' &&
      (kind === 'present' || (kind === 'prefix' && value === '/') || (kind === 'regex' && value === '.*')),
  );
}
