// A proxy reads one table for a host, so all that claim the same hosts become one.
import { quote } from '../../core/findings';
import { groupBy } from '../../core/manifests';
import { isSet, RouteTable, Row } from '../../routers/traffic/model';
import { serviceKey } from '../../routers/traffic/names';
import { ReportAt } from '../../routers/traffic/problems';
import { Claim } from './claims';

type Scope = Pick<RouteTable, 'namespace' | 'hosts' | 'gateways' | 'consumed'>;

/** Equal for tables with the same hosts on the same gateways. Each namespace has consumer routes of its own. */
function scopeOf(scope: Scope): string {
  return JSON.stringify([...inFull(scope).map((names) => names.sort()), scope.consumed && scope.namespace]);
}

function inFull({ namespace, hosts, gateways }: Scope): [hosts: string[], gateways: string[]] {
  const full = (name: string) => (/[./]/.test(name) ? name.toLowerCase() : serviceKey({ namespace, name }));
  return [
    hosts.map((host) => (typeof host === 'string' ? full(host) : serviceKey(host))),
    (gateways.length > 0 ? gateways : ['mesh']).map((gateway) => (gateway === 'mesh' ? gateway : full(gateway))),
  ];
}

/**
 * Routes come first, by their order, and a service's own rows last. The service holds the table, or else the first
 * route.
 */
export function mergeTables(own: readonly RouteTable[], claims: readonly Claim[], reportAt: ReportAt): RouteTable[] {
  const groups = groupBy(claims, scopeOf);
  const rowsOf = (group: readonly Claim[]) => group.flatMap(({ rows }) => rows);
  for (const group of groups.values()) sort(group, reportAt);

  const extended = own.map((table) => {
    const group = groups.get(scopeOf(table));
    groups.delete(scopeOf(table));
    return group
      ? { ...table, rows: [...rowsOf(group), ...table.rows.filter((row) => !replaces(rowsOf(group), row))] }
      : table;
  });
  const tables = [
    ...extended,
    ...[...groups.values()].map((group) => {
      const { order, ...first } = group[0];
      return { ...first, rows: rowsOf(group) };
    }),
  ];
  checkGateways(tables, reportAt);
  return tables;
}

/**
 * Whether rules take all that a service's own row would. If none of them reaches its canary, it stays, and is reported
 * as unreachable.
 */
function replaces(rules: readonly Row[], own: Row): boolean {
  const beside = rules.filter(
    ({ layer, match: { port = own.match.port } }) => layer === own.layer && port === own.match.port,
  );
  const reached = beside.flatMap(({ backends }) => backends.map(({ canary }) => canary));
  return (
    beside.some(({ match: { port, ...rest } }) => !isSet(rest)) &&
    own.backends.every(({ canary }) => !canary || reached.includes(canary))
  );
}

/** A gateway joins the tables for a host by their age, which no app controls. For sidecars, the rules find the same. */
function checkGateways(tables: readonly RouteTable[], reportAt: ReportAt): void {
  const owners = new Map<string, string>();
  for (const { owner, rows, ...scope } of tables) {
    const [hosts, gateways] = inFull(scope);
    const layers = [...new Set(rows.map(({ layer }) => layer))];
    const places = gateways
      .filter((gateway) => gateway !== 'mesh')
      .flatMap((gateway) =>
        hosts.flatMap((host) => layers.map((layer) => ({ host, gateway, key: `${gateway} ${host} ${layer}` }))),
      );
    const taken = places.find(({ key }) => owners.has(key));
    if (taken) {
      reportAt(owner)(
        'shared-gateway-host',
        taken.host,
        `host ${quote(taken.host)} on gateway ${quote(taken.gateway)} is also routed by ` +
          `${quote(owners.get(taken.key))}`,
        'route it in one place, or in routes with the same hosts and gateways and each its own order',
      );
    }
    for (const { key } of places) owners.set(key, owner);
  }
}

function sort(group: Claim[], reportAt: ReportAt): void {
  group.sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
  for (const [i, claim] of group.slice(1).entries()) {
    const rival = group[i];
    if (claim.order !== undefined && rival.order !== undefined && claim.order !== rival.order) continue;
    const hosts = claim.hosts.map((host) => (typeof host === 'string' ? host : host.name));
    reportAt(claim.owner)(
      'unordered-routes',
      hosts,
      `${quote(claim.owner)} and ${quote(rival.owner)} both route ${hosts.map(quote).join(', ')}`,
      'give each a different order, or add all rules to one of them',
    );
  }
}
