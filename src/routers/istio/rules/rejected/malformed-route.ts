import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../common/rule';
import { exclusive, needsOneOf } from '../../../common/value-checks';
import { VIRTUAL_SERVICE } from '../../kinds';
import { LAYERS } from '../../parse';
import { allRules } from '../../virtual-services';

export const malformedRoute: Rule = {
  id: 'malformed-route',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const { spec } of manifests.all(VIRTUAL_SERVICE)) {
      yield* needsOneOf(spec, ...LAYERS);
      if (spec.at('hosts').filled) continue;
      for (const at of [
        ...spec.pick('gateways', 'tls', 'tcp'),
        ...spec.at('http').items.flatMap((rule) => rule.pick('delegate')),
      ]) {
        if (at.filled) {
          yield {
            at,
            message: `a VirtualService without hosts is a delegate, which cannot have ${at.key}`,
            fix: 'list its hosts',
          };
        }
      }
    }
    for (const { at, layer } of allRules(manifests)) {
      if (layer === 'tls') yield* needsOneOf(at, 'match');
      if (layer !== 'http') yield* needsOneOf(at, 'route');
      else if (at.at('delegate').present) yield* exclusive(at, 'delegate', 'route', 'redirect');
      else yield* action(at);
    }
  },
};

function* action(rule: Field): Iterable<Violation> {
  yield* needsOneOf(rule, 'route', 'redirect', 'directResponse');
  yield* exclusive(rule, 'route', 'redirect', 'directResponse');
  yield* exclusive(rule, 'mirror', 'mirrors');
  for (const { key } of rule.pick('redirect', 'directResponse')) {
    yield* exclusive(rule, String(key), 'fault');
    yield* exclusive(rule, String(key), 'rewrite');
  }
}
