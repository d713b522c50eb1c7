// What each route wants in the table for some hosts.
import { quote } from '../../core/findings';
import { Address, RouteTable, Row, Service } from '../../routers/traffic/model';
import { keyOf } from '../../routers/traffic/names';
import { once, Report } from '../../routers/traffic/problems';
import { layerOf } from '../../routers/traffic/protocols';
import { FindService } from '../../routers/traffic/renderer';
import { RouteIntent, RuleIntent } from '../intent';
import { rowsOf, RuleContext } from './rows';

export interface Claim extends RouteTable {
  readonly order?: number;
}

const RULE_WORDS = { http: 'rule', tcp: 'TCP rule', tls: 'TLS rule' };

/** One claim for the route's hosts, and one for its service's own name. */
export function claimsOf(route: RouteIntent, find: FindService, report: Report): Claim[] {
  const { owner, mesh, name, namespace, hosts, gateways, order } = route;
  const service = route.service && find(route.service);
  checkRoute(route, service, report);

  const counts = { http: 0, tcp: 0, tls: 0 };
  const rules = route.rules.map((rule) => {
    const position = `${RULE_WORDS[rule.layer]} ${++counts[rule.layer]}`;
    const label = rule.name === undefined ? position : `rule ${quote(rule.name)}`;
    const reportRule = once((id, value, message, fix) => report(id, value, `${label}: ${message}`, fix));
    return { rule, context: { route, id: `${owner}: ${position}`, find, report: reportRule } };
  });
  const claims: Claim[] = [];
  if (hosts.length > 0) {
    const rows = rules.flatMap(({ rule, context }) => rowsOf(rule, context));
    claims.push({ owner, mesh, name, namespace, order, hosts, gateways, rows });
  }
  if (service) {
    const rows = rules.flatMap(({ rule, context }) => rowsAt(service, rule, context));
    claims.push({
      owner,
      mesh,
      name,
      namespace,
      order,
      hosts: [{ name: service.name, namespace: service.namespace }],
      gateways: [],
      rows,
    });
  }
  return claims.filter(({ rows }) => rows.length > 0);
}

/** Once any row names a port, what no row takes there gets a 404. So the service must add its own. */
export function portsRoutedBy(claims: readonly Claim[]): (service: Address, port: number) => boolean {
  const keys = new Set(
    claims.flatMap(({ hosts: [host], rows }) =>
      typeof host === 'string' ? [] : rows.map(({ match }) => `${keyOf(host)}:${match.port}`),
    ),
  );
  return (service, port) => keys.has(`${keyOf(service)}:${port}`);
}

/** A row without a port would also capture the metrics port, so each names one. */
function rowsAt({ name, ports }: Service, rule: RuleIntent, context: RuleContext): Row[] {
  const fitting = ports.filter(({ protocol }) => layerOf(protocol) === rule.layer);
  const chosen = fitting.filter(({ port, role }) => (rule.port === undefined ? role === 'split' : port === rule.port));
  if (chosen.length === 0) {
    const kind = rule.layer.toUpperCase();
    context.report(
      'invalid-port',
      rule.port,
      `service ${quote(name)} has no ${rule.port === undefined ? `split ${kind} port` : `${kind} port ${quote(rule.port)}`}`,
      fitting.length > 0
        ? `set port to one of ${fitting.map(({ port }) => port).join(', ')}`
        : "use the kind of rule that suits the port's protocol",
    );
  }
  return chosen.flatMap(({ port }) => rowsOf(rule, context, port));
}

function checkRoute(
  { hosts, gateways, service: address, rules, order }: RouteIntent,
  service: Service | undefined,
  report: Report,
): void {
  if (address && !service) {
    report(
      'invalid-mesh-route',
      address,
      `service ${quote(address.name)} is not in this app`,
      'define the route in the app of its service',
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
