// The HTTP rules of a VirtualService, with its delegates spliced in.
import { quote } from '../../../core/findings';
import { Entry, Field } from '../../../core/manifests';
import { refTo } from '../../../trace/fields';
import { RuleRef } from '../../../trace/model';
import { namespaceOf } from '../../../trace/services';
import { Text } from '../../../trace/text';
import { Match, matchOf } from './match';
import { scopeFor } from './names';
import { Registry } from './registry';

export interface HttpRule {
  readonly ref: RuleRef;
  /** Alternatives. */
  readonly matches: readonly Match[];
  /** Why istiod drops it for every proxy. */
  readonly dropped?: string;
  /** One of its settings, which it may inherit from the rule that delegates to it. */
  at(key: string): Field;
}

export function httpRulesOf(virtualService: Entry, registry: Registry): HttpRule[] {
  return virtualService.spec
    .at('http')
    .items.flatMap((field) => (field.at('delegate').present ? delegated(field, registry) : ruleOf(field)));
}

const matchesOf = (rule: Field): Match[] => rule.at('match').items.map(matchOf);

function ruleOf(field: Field, matches = matchesOf(field)): HttpRule {
  return {
    ref: refTo(field, field.at('name').text),
    matches: matches.length > 0 ? matches : [matchOf(field.at('match', 0))],
    at: (key) => field.at(key),
  };
}

function delegated(root: Field, registry: Registry): HttpRule[] {
  const id = `${root.at('delegate', 'namespace').text ?? namespaceOf(root.entry)}/${root.at('delegate', 'name').text}`;
  const delegate = registry.virtualService(id);
  if (!delegate || delegate.spec.at('hosts').items.length > 0) {
    return [{ ...ruleOf(root), dropped: `there is no delegate ${quote(id)}` }];
  }
  if (!scopeFor(delegate, namespaceOf(root.entry))) {
    return [{ ...ruleOf(root), dropped: `the delegate ${quote(id)} is not exported to it` }];
  }

  const outer = matchesOf(root);
  return delegate.spec.at('http').items.map((field) => {
    const inner = matchesOf(field);
    const joined = inner.map((leaf) =>
      outer.filter((match) => fitsInside(leaf, match)).map((match) => join(match, leaf)),
    );
    if (outer.length > 0 && joined.some((matches) => matches.length === 0)) {
      return { ...ruleOf(field), dropped: 'its match does not fit inside that of the rule that delegates to it' };
    }
    const matches = outer.length > 0 && inner.length > 0 ? joined.flat() : [...outer, ...inner];
    return { ...ruleOf(field, matches), at: (key) => (field.at(key).present ? field : root).at(key) };
  });
}

const CONDITIONS = ['line', 'headers', 'withoutHeaders', 'queryParams'] as const;

function fitsInside(leaf: Match, root: Match): boolean {
  const within = <T>(
    inner: Readonly<Record<string, T>>,
    outer: Readonly<Record<string, T>>,
    fits: (a: T, b: T) => boolean,
  ) => Object.keys(inner).every((name) => !Object.hasOwn(outer, name) || fits(inner[name], outer[name]));
  return (
    CONDITIONS.every((key) => within(leaf[key], root[key], narrows)) &&
    within(leaf.sourceLabels, root.sourceLabels, Object.is) &&
    leaf.ignoreUriCase === root.ignoreUriCase &&
    (!leaf.port || !root.port || leaf.port === root.port) &&
    (!root.sourceNamespace || leaf.sourceNamespace === root.sourceNamespace) &&
    (root.gateways.length === 0 || leaf.gateways.every((gateway) => root.gateways.includes(gateway)))
  );
}

function narrows(leaf: Text, root: Text): boolean {
  if (root.kind === 'exact') return leaf.kind === 'exact' && leaf.value === root.value;
  return (
    root.kind === 'prefix' && (leaf.kind === 'exact' || leaf.kind === 'prefix') && leaf.value.startsWith(root.value)
  );
}

function join(root: Match, leaf: Match): Match {
  return {
    ...leaf,
    ...Object.fromEntries([...CONDITIONS, 'sourceLabels' as const].map((key) => [key, { ...root[key], ...leaf[key] }])),
    port: leaf.port ?? root.port,
    gateways: leaf.gateways.length > 0 ? leaf.gateways : root.gateways,
  };
}
