// Whether one match of a VirtualService takes all that another would. Where that is unsure, the answer is no.
import { quote } from '../../../../core/findings';
import { cached, type Field } from '../../../../core/manifests';
import { type AnyTextMatch, coversText, simplified, startOf } from '../../../../core/text-match';
import { isImpliedBy } from '../../../common/conditions';
import { type Condition, pathOf } from '../../../common/route';
import { type IstioMatch, type IstioRule, parseVirtualService } from '../../parse';

/** The port and the caller that a match is for, which istiod settles for each proxy. */
export type Scope = ReadonlyMap<string, string | number>;

/** A match in the form in which two can be compared. */
export interface NormalMatch {
  /** The match, or the rule if it has none. */
  readonly at: Field;
  readonly rule: IstioRule;
  /** Its own, or else those of its VirtualService. */
  readonly gateways: readonly string[];
  readonly scope: Scope;
  /** Unset where it takes every path. */
  readonly path?: AnyTextMatch;
  /** Text with which all of its paths start. */
  readonly pathStart: string;
  readonly ignoreCase: boolean;
  /** Those on other parts than the path. */
  readonly conditions: readonly Condition[];
  readonly sniHosts: readonly string[];
  /** Its other fields, such as subnets, as text. They count as alike only where they are written alike. */
  readonly otherFields: readonly string[];
}

const UNDERSTOOD = new Set<unknown>([
  ...['uri', 'ignoreUriCase', 'scheme', 'method', 'authority', 'headers', 'withoutHeaders', 'queryParams'],
  ...['name', 'statPrefix', 'gateways', 'port', 'sourceNamespace', 'sourceLabels', 'sniHosts'],
]);

export const normalMatches = cached((rule: IstioRule) => rule.matches.map((match) => normalize(match, rule)));

function normalize(match: IstioMatch, rule: IstioRule): NormalMatch {
  const { at, sniHosts } = match;
  const written = pathOf(match);
  const path = written && simplified(written);
  const everyPath = !path || path.kind === 'present' || (path.kind === 'prefix' && ['', '/'].includes(path.value));
  const fields = at === rule.at ? [] : at.members;
  return {
    at,
    rule,
    gateways: gatewaysOf(match),
    scope: scopeOf(match, rule),
    path: everyPath ? undefined : path,
    pathStart: everyPath ? '' : startOf(path),
    ignoreCase: match.ignoreUriCase && written?.kind !== 'regex',
    conditions: match.conditions
      .filter(({ part }) => part !== 'path')
      .map((condition) => ({ ...condition, text: simplified(condition.text) })),
    sniHosts,
    otherFields: fields
      .filter(({ key, filled }) => filled && !UNDERSTOOD.has(key))
      .map(({ key, value }) => `${key}=${quote(value)}`),
  };
}

export function gatewaysOf({ at, gateways }: IstioMatch): readonly string[] {
  return gateways.length > 0 ? gateways : parseVirtualService(at.entry).boundTo;
}

function scopeOf({ port, gateways, sourceNamespace, sourceLabels }: IstioMatch, { layer }: IstioRule): Scope {
  const scope = new Map<string, string | number>();
  if (port) scope.set('port', port);
  // Istio ignores the source of an HTTP match that names gateways.
  if (layer === 'http' && gateways.length > 0) return scope;
  if (sourceNamespace) scope.set('namespace', sourceNamespace);
  for (const [key, value] of Object.entries(sourceLabels)) scope.set(`label ${key}`, value);
  return scope;
}

/** Whether `wide` applies on every port and for every caller that `narrow` does. */
export function scopeCovers(wide: Scope, narrow: Scope): boolean {
  for (const [key, value] of wide) if (narrow.get(key) !== value) return false;
  return true;
}

/** Whether `wide` takes all that `narrow` would, at a gateway where both apply. */
export function matchCovers(wide: NormalMatch, narrow: NormalMatch): boolean {
  return (
    scopeCovers(wide.scope, narrow.scope) &&
    pathCovers(wide, narrow) &&
    wide.conditions.every((condition) => isImpliedBy(condition, narrow.conditions)) &&
    wide.otherFields.every((field) => narrow.otherFields.includes(field)) &&
    // Envoy prefers the more exact server name, whatever the order.
    narrow.sniHosts.every((name) => wide.sniHosts.includes(name))
  );
}

function pathCovers({ path, ignoreCase }: NormalMatch, narrow: NormalMatch): boolean {
  if (!path) return true;
  if (!narrow.path) return false;
  if (!ignoreCase) return !narrow.ignoreCase && coversText(path, narrow.path);
  const kind = narrow.path.kind === 'exact' ? 'exact' : 'prefix';
  return coversText({ ...path, value: path.value.toLowerCase() }, { kind, value: narrow.pathStart.toLowerCase() });
}

export function takesEveryRequest({ path, conditions, otherFields }: NormalMatch): boolean {
  return !path && conditions.length === 0 && otherFields.length === 0;
}

/** Matches by the text that their path starts with, so that a long route is not compared rule by rule. */
export class PathIndex {
  private readonly byStart = new Map<string, NormalMatch[]>();
  private readonly lengths = new Set<number>();

  add(match: NormalMatch): void {
    const start = match.pathStart.toLowerCase();
    if (!this.byStart.has(start)) this.byStart.set(start, []);
    this.byStart.get(start)?.push(match);
    this.lengths.add(start.length);
  }

  /** The matches that may cover this one. */
  candidates(match: NormalMatch): NormalMatch[] {
    const start = match.pathStart.toLowerCase();
    const lengths = [...this.lengths].filter((length) => length <= start.length);
    return lengths.flatMap((length) => this.byStart.get(start.slice(0, length)) ?? []);
  }
}
