// Which TCP or TLS rule takes a connection.
import { quote } from '../../../core/findings';
import { bestFitting, hostFit } from '../../../core/hosts';
import type { Entry } from '../../../core/manifests';
import { ruleRef } from '../../common/trace/matching';
import type { Arrival, Skip, Trace } from '../../common/trace/model';
import { type IstioMatch, type IstioRule, parseVirtualService } from '../parse';
import { destinationOf, ruleShares } from './destination';
import { proxyMismatch } from './http';
import type { Registry } from './registry';

/**
 * The rule for the closest server name wins, and otherwise the first TCP rule. Unlike HTTP rules, those of all
 * VirtualServices count.
 */
export function connect(virtualServices: readonly Entry[], call: Arrival, registry: Registry): Trace {
  const all = virtualServices.flatMap((entry) => parseVirtualService(entry).rules);
  const layers = call.protocol === 'tls' ? ['tls', 'tcp'] : ['tcp'];
  const rules = layers.flatMap((wanted) => all.filter(({ layer }) => layer === wanted));
  const winner = bestFitting(rules, (rule) => fitOf(rule, call)).at(0);
  const skipped = rules.slice(0, winner && rules.indexOf(winner)).map((rule) => skipOf(rule, call));
  if (!winner) return { outcome: 'no-route', reason: 'no rule takes the connection', skipped, destinations: [] };

  const destinations = ruleShares(winner, call).map((share) => destinationOf(share, share.weight, call, registry));
  return { outcome: 'forward', reason: 'the rule matches', rule: ruleRef(winner.at), skipped, destinations };
}

/** A client sends the name that it was given, and not the full one that DNS finds for it. */
function serverNameOf({ authority }: Arrival): string {
  return authority.toLowerCase().replace(/\.?(:\d+)?$/, '');
}

/** 0 where the rule does not take the connection, and more the more closely it names the server. */
function fitOf({ matches }: IstioRule, call: Arrival): number {
  const taking = matches.filter((match) => !mismatchOf(match, call));
  return Math.max(0, ...taking.map(({ sniHosts }) => 1 + hostFit(sniHosts, serverNameOf(call))));
}

function skipOf(rule: IstioRule, call: Arrival): Skip {
  const mismatches = new Set(rule.matches.map((match) => mismatchOf(match, call)));
  const reason = mismatches.has(undefined) ? 'a later rule names the server more closely' : [...mismatches].join('; ');
  return { rule: ruleRef(rule.at), reason };
}

function mismatchOf(match: IstioMatch, call: Arrival): string | undefined {
  const { sniHosts, destinationSubnets } = match;
  const withheld = proxyMismatch(match, call, 'tcp');
  if (withheld) return withheld;
  if (sniHosts.length > 0 && !hostFit(sniHosts, serverNameOf(call))) {
    return `it is for the server names ${quote(sniHosts)}`;
  }
  if (destinationSubnets.length === 0 || call.gateway) return undefined;
  return `it is for the addresses ${quote(destinationSubnets)}, and a trace knows no addresses`;
}
