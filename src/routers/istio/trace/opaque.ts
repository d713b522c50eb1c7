// TCP and TLS rules.
import { quote } from '../../../core/findings';
import { Entry, Field } from '../../../core/manifests';
import { shares } from '../../../trace/canaries';
import { refTo } from '../../../trace/fields';
import { closest, fit } from '../../../trace/hosts';
import { Arrival, Skip, Trace } from '../../../trace/model';
import { destinationOf, hostIn } from './destination';
import { matchOf, proxyMiss } from './match';
import { Registry } from './registry';

/**
 * The rule for the closest server name wins, and otherwise the first TCP rule. Unlike HTTP rules, those of all
 * VirtualServices count.
 */
export function connect(virtualServices: readonly Entry[], call: Arrival, registry: Registry): Trace {
  const rules = (call.protocol === 'tls' ? ['tls', 'tcp'] : ['tcp'])
    .flatMap((kind) => virtualServices.flatMap(({ spec }) => spec.at(kind).items))
    .map((rule) => {
      const matches = rule.at('match').items.length > 0 ? rule.at('match').items : [rule.at('match', 0)];
      const fits = matches
        .filter((match) => !missOf(match, call))
        .map((match) => 1 + fit(match.at('sniHosts').texts, call.host));
      return {
        rule,
        fit: Math.max(0, ...fits),
        misses: new Set(matches.flatMap((match) => missOf(match, call) ?? [])),
      };
    });
  const [winner] = closest(rules, (rule) => rule.fit);
  const skipped = rules
    .slice(0, winner && rules.indexOf(winner))
    .map(
      ({ rule, fit: fits, misses }): Skip => ({
        rule: refTo(rule),
        reason: fits ? 'a later rule names the server more closely' : [...misses].join('; '),
      }),
    );
  if (!winner) return { outcome: 'no-route', reason: 'no rule takes the connection', skipped, destinations: [] };

  const written = winner.rule
    .at('route')
    .items.map((route) => ({
      to: route.at('destination'),
      host: hostIn(route.at('destination')),
      weight: route.at('weight').number ?? 0,
    }));
  const destinations = shares(written, call).map(({ to, weight }) => destinationOf(to, weight, call, registry));
  return { outcome: 'forward', reason: 'the rule matches', rule: refTo(winner.rule), skipped, destinations };
}

function missOf(match: Field, call: Arrival): string | undefined {
  const miss = proxyMiss(matchOf(match), call, 'opaque');
  if (miss) return miss;
  const names = match.at('sniHosts').texts;
  if (names.length > 0 && !fit(names, call.host)) return `it is for the server names ${quote(names)}`;
  const subnets = match.at('destinationSubnets').texts;
  return subnets.length > 0 && !call.gateway
    ? `it is for the addresses ${quote(subnets)}, and a trace knows no addresses`
    : undefined;
}
