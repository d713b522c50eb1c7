import { quote } from '../../../../core/findings';
import type { Entry } from '../../../../core/manifests';
import type { Rule, Violation } from '../../../common/rule';
import { conflictingMatches, delegateOf, httpRulesOf } from '../../delegates';
import type { IstioRule } from '../../parse';
import { allRules } from '../../virtual-services';
import { isVisibleIn } from '../../visibility';

export const droppedDelegate: Rule = {
  id: 'dropped-delegate',
  severity: 'error',
  *check(manifests) {
    for (const root of allRules(manifests).filter(({ at }) => at.at('delegate').present)) {
      const { delegate } = delegateOf(root, manifests);
      if (delegate) yield* violations(root, delegate);
    }
  },
};

function violations(root: IstioRule, delegate: Entry): Violation[] {
  const at = root.at.at('delegate');
  const name = quote(delegate.name);
  if (delegate.spec.at('hosts').filled) {
    return [
      { at, message: `${name} has hosts, so it is no delegate and Istio drops the rule`, fix: 'remove its hosts' },
    ];
  }
  if (!isVisibleIn(delegate, at.entry.namespace)) {
    const message = `${name} is not exported to this namespace, so Istio drops the rule`;
    return [{ at, message, fix: 'widen its exportTo' }];
  }
  return httpRulesOf(delegate)
    .flatMap((leaf) => conflictingMatches(root, leaf))
    .map((match) => ({
      at: match.at,
      message:
        `it conflicts with every match of the rule in ${quote(at.entry.name)} that delegates to it, ` +
        'so Istio drops its rule',
      fix: 'keep it within one of them, repeat their sourceNamespace, and use no regex on a field that both test',
    }));
}
