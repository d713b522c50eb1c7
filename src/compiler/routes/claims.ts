// A route's rules as rows. Several routes may claim the same hosts, and their claims are then merged into one table.
import { quote } from '../../core/findings';
import { Address, Callee, RouteTable, Row } from '../../routers/traffic/model';
import { meshRouteName, serviceKey } from '../../routers/traffic/names';
import { Report, withoutRepeats } from '../../routers/traffic/problems';
import { layerOf } from '../../routers/traffic/protocols';
import { FindService } from '../../routers/traffic/renderer';
import { serviceOf } from '../backends';
import { checkConsumer, ConsumerScope } from '../consumer-routes';
import { RouteIntent, RuleIntent } from '../intent';
import { rowsOf, RuleContext } from './rows';

export interface Claim extends RouteTable {
  readonly order?: number;
}

const RULE_WORDS = { http: 'rule', tcp: 'TCP rule', tls: 'TLS rule' };

/** One claim for the route's hosts, and one for its service's own name. */
export function claimsOf(route: RouteIntent, find: FindService, report: Report): Claim[] {
  const { owner, mesh, name, namespace, hosts, gateways, order } = route;
  const service = route.target && serviceOf(route.target, find);
  const consumed = service && !find(service) ? service : undefined;
  checkRoute(route, service, report);

  const counts = { http: 0, tcp: 0, tls: 0 };
  const rules = route.rules.map((rule) => {
    const position = `${RULE_WORDS[rule.layer]} ${++counts[rule.layer]}`;
    const label = rule.name === undefined ? position : `rule ${quote(rule.name)}`;
    const reportRule = withoutRepeats((id, value, message, fix) => report(id, value, `${label}: ${message}`, fix));
    return { rule, context: { route, id: `${owner}: ${position}`, find, report: reportRule } };
  });
  const claims: Claim[] = [];
  if (hosts.length > 0) {
    const rows = rules.flatMap(({ rule, context }) => rowsOf(rule, context));
    claims.push({ owner, mesh, name, namespace, order, hosts, gateways, rows });
  }
  if (service && (!consumed || checkConsumer(consumed, namespace, mesh, report))) {
    const rows = rules.flatMap(({ rule, context }) => rowsAt(service, rule, context));
    const address = { name: service.name, namespace: service.namespace };
    // A consumer route is an object of this construct, beside the one for its hosts.
    const ownName = hosts.length > 0 ? meshRouteName(name) : name;
    claims.push({ owner, mesh, name: ownName, namespace, order, consumed, hosts: [address], gateways: [], rows });
  }
  return claims.filter(({ rows }) => rows.length > 0);
}

/** The consumer routes that the claims need. The route with the lowest order comes first, and so holds the object. */
export function consumerScopesOf(claims: readonly Claim[]): ConsumerScope[] {
  return claims
    .flatMap(({ consumed, ...claim }) => (consumed ? [{ ...claim, consumed }] : []))
    .sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
}

/** Once any row names a port, what no row takes there gets a 404. So the service must add its own. */
export function portsRoutedBy(claims: readonly Claim[]): (service: Address, port: number) => boolean {
  const keys = new Set(
    claims.flatMap(({ hosts: [host], rows }) =>
      typeof host === 'string' ? [] : rows.map(({ match }) => `${serviceKey(host)}:${match.port}`),
    ),
  );
  return (service, port) => keys.has(`${serviceKey(service)}:${port}`);
}

/** A row without a port would also capture the metrics port, so each names one. */
function rowsAt({ name, ports }: Callee, rule: RuleIntent, context: RuleContext): Row[] {
  const fitting = ports.filter(({ protocol }) => layerOf(protocol) === rule.layer);
  const chosen = fitting.filter(({ port, role }) => (rule.port === undefined ? role === 'split' : port === rule.port));
  if (chosen.length === 0) {
    const kind = rule.layer.toUpperCase();
    const wanted = rule.port === undefined ? `split ${kind} port` : `${kind} port ${quote(rule.port)}`;
    context.report(
      'invalid-port',
      rule.port,
      `service ${quote(name)} has no ${wanted}`,
      fitting.length > 0
        ? `set port to one of ${fitting.map(({ port }) => port).join(', ')}`
        : "use the kind of rule that suits the port's protocol",
    );
  }
  return chosen.flatMap(({ port }) => rowsOf(rule, context, port));
}

function checkRoute(route: RouteIntent, service: Callee | undefined, report: Report): void {
  const { hosts, gateways, rules, order } = route;
  const address = route.target?.service;
  if (address && !service) {
    report(
      'invalid-mesh-route',
      address,
      `service ${quote(address.name)} is not in this app`,
      'define the route in the app of its service, or use a ServiceReference',
    );
  }
  if (hosts.length === 0 && !address) {
    report('invalid-mesh-route', hosts, 'the route has no hosts', 'set hosts or service');
  }
  if (rules.length === 0) report('invalid-mesh-route', rules, 'the route has no rules', 'give it at least one');
  if (order !== undefined && !Number.isFinite(order)) {
    report('invalid-mesh-route', order, `order is ${quote(order)}`, 'use a number');
  }
  if (hosts.length === 0 && address && gateways.some((gateway) => gateway !== 'mesh')) {
    report(
      'ignored-setting',
      gateways,
      'gateways have no effect without hosts',
      'list the hosts that the gateway serves',
    );
  }
}
