// The HTTP rules of a VirtualService as istiod gives them to proxies, with the rules of its delegates spliced in.
import { quote } from '../../core/findings';
import type { Entry, Field, ManifestSet } from '../../core/manifests';
import { type AnyTextMatch, coversText } from '../../core/text-match';
import type { Condition } from '../common/route';
import { VIRTUAL_SERVICE } from './kinds';
import { type IstioMatch, type IstioRule, parseMirrors, parseVirtualService } from './parse';
import { writtenMatches } from './virtual-services';
import { isVisibleIn } from './visibility';

export interface MergedRule extends IstioRule {
  /** Why istiod drops it for every proxy. */
  readonly dropped?: string;
  /** One of its settings, which it may inherit from the rule that delegates to it. */
  setting(key: string): Field;
}

export function mergedHttpRules(virtualService: Entry, manifests: ManifestSet): MergedRule[] {
  return httpRulesOf(virtualService).flatMap((rule) =>
    rule.at.at('delegate').present ? delegatedRules(rule, manifests) : asWritten(rule),
  );
}

export function httpRulesOf(virtualService: Entry): IstioRule[] {
  return parseVirtualService(virtualService).rules.filter(({ layer }) => layer === 'http');
}

/** The name in a rule's `delegate`, as `namespace/name`, and the VirtualService that has it. */
export function delegateOf({ at }: IstioRule, manifests: ManifestSet): { id: string; delegate?: Entry } {
  const namespace = at.at('delegate', 'namespace').text || at.entry.namespace;
  const name = at.at('delegate', 'name').asText;
  return { id: `${namespace}/${name}`, delegate: manifests.find(VIRTUAL_SERVICE, namespace, name) };
}

function asWritten(rule: IstioRule, dropped?: string): MergedRule {
  return { ...rule, dropped, setting: (key) => rule.at.at(key) };
}

function delegatedRules(root: IstioRule, manifests: ManifestSet): MergedRule[] {
  const { id, delegate } = delegateOf(root, manifests);
  if (!delegate || delegate.spec.at('hosts').filled) return [asWritten(root, `there is no delegate ${quote(id)}`)];
  if (!isVisibleIn(delegate, root.at.entry.namespace)) {
    return [asWritten(root, `the delegate ${quote(id)} is not exported to it`)];
  }
  return httpRulesOf(delegate).map((leaf) => {
    if (conflictingMatches(root, leaf).length > 0) {
      return asWritten(leaf, 'its match does not fit inside that of the rule that delegates to it');
    }
    const setting = (key: string): Field => (leaf.at.at(key).present ? leaf : root).at.at(key);
    return { ...leaf, matches: mergedMatches(root, leaf), mirrors: parseMirrors(setting), setting };
  });
}

/** The matches of a delegate's rule that fit inside none of the delegating rule's. One is enough to drop the rule. */
export function conflictingMatches(root: IstioRule, leaf: IstioRule): IstioMatch[] {
  if (writtenMatches(root).length === 0) return [];
  return writtenMatches(leaf).filter((inner) => !root.matches.some((outer) => fitsInside(inner, outer)));
}

function mergedMatches(root: IstioRule, leaf: IstioRule): readonly IstioMatch[] {
  if (writtenMatches(root).length === 0) return leaf.matches;
  if (writtenMatches(leaf).length === 0) return root.matches;
  return leaf.matches.flatMap((inner) =>
    root.matches.filter((outer) => fitsInside(inner, outer)).map((outer) => merge(outer, inner)),
  );
}

/** Istio merges two matches field by field, so it tells header names apart by their case here. */
const sameField = (a: Condition, b: Condition): boolean =>
  a.part === b.part && a.name === b.name && a.negated === b.negated;

function fitsInside(inner: IstioMatch, outer: IstioMatch): boolean {
  const conditionsFit = inner.conditions.every((own) =>
    outer.conditions.every((other) => !sameField(own, other) || narrows(own.text, other.text)),
  );
  const labelsFit = Object.entries(inner.sourceLabels).every(
    ([key, value]) => !Object.hasOwn(outer.sourceLabels, key) || outer.sourceLabels[key] === value,
  );
  return (
    conditionsFit &&
    labelsFit &&
    inner.ignoreUriCase === outer.ignoreUriCase &&
    (!inner.port || !outer.port || inner.port === outer.port) &&
    (!outer.sourceNamespace || inner.sourceNamespace === outer.sourceNamespace) &&
    (outer.gateways.length === 0 || inner.gateways.every((gateway) => outer.gateways.includes(gateway)))
  );
}

/** Istio compares only exact texts and prefixes, and takes any other two tests of one field for a conflict. */
function narrows(inner: AnyTextMatch, outer: AnyTextMatch): boolean {
  return [inner, outer].every(({ kind }) => kind === 'exact' || kind === 'prefix') && coversText(outer, inner);
}

function merge(outer: IstioMatch, inner: IstioMatch): IstioMatch {
  const narrowed = outer.conditions.map((own) => inner.conditions.find((other) => sameField(own, other)) ?? own);
  const conditions = [...new Set([...narrowed, ...inner.conditions])];
  return {
    ...inner,
    conditions: conditions.sort((a, b) => listPosition(a) - listPosition(b)),
    sourceLabels: { ...outer.sourceLabels, ...inner.sourceLabels },
    port: inner.port ?? outer.port,
    gateways: inner.gateways.length > 0 ? inner.gateways : outer.gateways,
  };
}

/** A merged match lists its conditions in the order of a parsed one. */
function listPosition({ part, negated }: Condition): number {
  return { path: 0, scheme: 1, method: 1, authority: 1, header: negated ? 3 : 2, query: 4 }[part];
}
