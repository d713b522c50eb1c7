import { quote } from '../../../../core/findings';
import { audienceOf, isVisibleIn } from '../../visibility';
import { VIRTUAL_SERVICE } from '../../kinds';
import { Field } from '../../../../core/manifests';
import { Rule } from '../../../../rules/rule';
import { allRoutes, hostsOf, routesOf } from '../../../../rules/views/routes';

export const droppedDelegate: Rule = {
  id: 'dropped-delegate',
  severity: 'error',
  *check(manifests) {
    for (const root of allRoutes(manifests)) {
      const at = root.at.at('delegate');
      if (!at.present) continue;
      const delegate = manifests.find(
        VIRTUAL_SERVICE,
        at.at('namespace').text || at.entry.namespace,
        at.at('name').text ?? '',
      );
      if (!delegate) continue;
      if (hostsOf(delegate).length > 0) {
        yield {
          at,
          message: `${quote(delegate.name)} has hosts, so it is no delegate and Istio drops the rule`,
          fix: 'remove its hosts',
        };
      } else if (!isVisibleIn(audienceOf(delegate.spec.at('exportTo').texts, delegate.namespace), at.entry.namespace)) {
        yield {
          at,
          message: `${quote(delegate.name)} is not exported to this namespace, so Istio drops the rule`,
          fix: 'widen its exportTo',
        };
      } else if (root.matches.length > 0) {
        for (const match of routesOf(delegate).flatMap(({ matches }) => matches)) {
          if (root.matches.some((outer) => !conflict(outer, match))) continue;
          yield {
            at: match,
            message: `it conflicts with every match of the rule in ${quote(at.entry.name)} that delegates to it, so Istio drops its rule`,
            fix: 'keep it within one of them, repeat their sourceNamespace, and use no regex on a field that both test',
          };
        }
      }
    }
  },
};

function conflict(outer: Field, inner: Field): boolean {
  const tests = [
    ...outer.pick('uri', 'scheme', 'method', 'authority'),
    ...outer.pick('headers', 'withoutHeaders', 'queryParams').flatMap(({ members }) => members),
  ];
  const counterpart = (field: Field) => inner.at(...field.path.slice(outer.path.length));
  const differs = (field: Field) => field.filled && counterpart(field).value !== field.value;
  return (
    tests.some((test) => outside(test, counterpart(test))) ||
    differs(outer.at('sourceNamespace')) ||
    outer.at('ignoreUriCase').filled !== inner.at('ignoreUriCase').filled ||
    [outer.at('port'), ...outer.at('sourceLabels').members].some((field) => counterpart(field).filled && differs(field))
  );
}

function outside(outer: Field, inner: Field): boolean {
  const [wide] = outer.pick('exact', 'prefix', 'regex');
  const [narrow] = inner.pick('exact', 'prefix', 'regex');
  if (!wide || !narrow) return false;
  if (wide.key === 'regex' || narrow.key === 'regex') return true;
  return wide.key === 'exact'
    ? narrow.key !== 'exact' || narrow.text !== wide.text
    : !narrow.text?.startsWith(wide.text ?? '');
}
