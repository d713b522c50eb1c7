import { VIRTUAL_SERVICE } from '../../kinds';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../../rules/rule';
import { allRoutes, LAYERS } from '../../../../rules/views/routes';
import { exclusive, needsOneOf } from './checks';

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
        ...spec.at('http').items.flatMap((route) => route.pick('delegate')),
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
    for (const { at, layer } of allRoutes(manifests)) {
      if (layer === 'tls') yield* needsOneOf(at, 'match');
      if (layer !== 'http') yield* needsOneOf(at, 'route');
      else if (at.at('delegate').present) yield* exclusive(at, 'delegate', 'route', 'redirect');
      else yield* action(at);
    }
  },
};

function* action(route: Field): Iterable<Violation> {
  yield* needsOneOf(route, 'route', 'redirect', 'directResponse');
  yield* exclusive(route, 'route', 'redirect', 'directResponse');
  yield* exclusive(route, 'mirror', 'mirrors');
  for (const { key } of route.pick('redirect', 'directResponse')) {
    yield* exclusive(route, String(key), 'fault');
    yield* exclusive(route, String(key), 'rewrite');
  }
}
