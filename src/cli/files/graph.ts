import type { Command } from 'commander';
import { ROUTE_KINDS } from '../../routers/runtime';
import { UsageError } from '../exit';
import { routesIn } from '../graph';
import { mermaidOf } from '../graph/mermaid';
import { svgOf } from '../graph/svg';
import { print, printJson } from '../terminal';
import { clusterOption, fileCommand, readCluster } from './common';

interface GraphFlags {
  readonly output: string;
  readonly namespace?: string;
  readonly host?: string;
  readonly cluster?: string;
}

export function addGraphCommand(program: Command): void {
  fileCommand(
    program,
    'graph',
    ['mermaid', 'svg', 'json'],
    ['cdk8s-mesh graph dist/ -o svg > routes.svg', 'cdk8s-mesh graph dist/ --host example.com'],
  )
    .description('draw callers, hosts, rules and backends')
    .option('-n, --namespace <namespace>', 'only the routes in this namespace')
    .option('--host <text>', 'only the routes with a host that contains this')
    .addOption(clusterOption())
    .action(graph);
}

async function graph(paths: string[], { output, namespace, host, cluster }: GraphFlags): Promise<void> {
  const all = routesIn(await readCluster(paths, cluster));
  if (all.length === 0) {
    const kinds = ROUTE_KINDS.map(({ kind }) => kind).join(', ');
    throw new UsageError(
      `nothing to draw; pass a route with hosts, of one of the kinds ${kinds} ` +
        '(a worker, or a service with Mesh.none(), has none)',
    );
  }
  const routes = all.filter(
    (route) =>
      (!namespace || route.namespace === namespace) &&
      (!host || route.hosts.some((each) => each.includes(host.toLowerCase()))),
  );
  if (routes.length === 0) {
    throw new UsageError('no route has that namespace and host; leave --namespace and --host out to see them all');
  }
  if (output === 'json') printJson(routes);
  else print(output === 'svg' ? svgOf(routes) : mermaidOf(routes));
}
