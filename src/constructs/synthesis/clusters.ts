// Which cluster a construct is for, and the mistakes that an app for several clusters can make.
import { isDeepStrictEqual } from 'node:util';
import { ApiObject, App, Chart, YamlOutputType } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Output } from '../../compiler';
import { Finding, quote, Severity } from '../../core/findings';
import { groupBy } from '../../core/manifests';
import { isLabelValue } from '../../routers/traffic/names';
import { chartOf } from './tree';

/** Each leaves a cluster with wrong manifests, so none can be acknowledged. */
export const CLUSTER_PROBLEMS = {
  'differs-by-cluster': 'error',
  'overwritten-file': 'error',
} as const satisfies Record<string, Severity>;

const OPTION = 'MeshDefaults.apply(chart, { cluster: "name" })';

/** The findings that two charts cause each other when they are meant for different clusters. */
const COLLISIONS = [
  'colliding-shifts',
  'conflicting-policies',
  'conflicting-protocols',
  'contested-gateway-host',
  'deployment-released-twice',
  'duplicate-mesh-host',
  'duplicate-object',
  'overlapping-deployments',
  'shared-gateway-host',
  'unordered-routes',
];

const clusters = new WeakMap<IConstruct, string>();

export function setCluster(scope: IConstruct, cluster: string): void {
  const place = `[${scope.node.path}]`;
  if (typeof cluster !== 'string' || cluster === '' || !isLabelValue(cluster)) {
    throw new Error(
      `${place} invalid-name: ${quote(cluster)} cannot name a cluster; ` +
        'use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
    );
  }
  const chart = chartOf(scope);
  if (chart && chart !== scope) {
    throw new Error(
      `${place} a chart is applied as a whole, so a part of it cannot have a cluster of its own; ` +
        `set cluster on ${quote(chart.node.path)}, or move this construct to another chart`,
    );
  }
  clusters.set(scope, cluster);
}

/** The cluster of the nearest scope that names one. */
export function clusterOf(construct: IConstruct | undefined): string | undefined {
  return construct && (clusters.get(construct) ?? clusterOf(construct.node.scope));
}

/** Names the option in each collision that a chart would not have by itself. */
export function suggestClusters(
  findings: readonly Finding[],
  chartAt: (place: string) => Chart | undefined,
  findingsOf: (chart: Chart) => readonly Finding[],
): Finding[] {
  const identify = ({ id, place, object }: Finding) => `${id} ${place} ${object}`;
  const alone = new Map<Chart, Set<string>>();
  return findings.map((finding) => {
    const chart = COLLISIONS.includes(finding.id) && !finding.acknowledged ? chartAt(finding.place) : undefined;
    if (!chart) return finding;
    if (!alone.has(chart)) alone.set(chart, new Set(findingsOf(chart).map(identify)));
    if (alone.get(chart)?.has(identify(finding))) return finding;
    return { ...finding, fix: `${finding.fix}; if the charts are for different clusters, give each ${OPTION}` };
  });
}

/** A chart without a cluster is written once, so all clusters must need the same of each construct in it. */
export function checkSharedOutput(place: string, outputs: readonly { cluster?: string; output?: Output }[]): Finding[] {
  const [first, ...others] = outputs;
  const other = others.find(({ output }) => !isDeepStrictEqual(output, first.output));
  if (!other) return [];
  return [
    clusterProblem(
      place,
      'differs-by-cluster',
      other.cluster,
      `its chart has no cluster, so it is written once for all, but clusters ${quote(first.cluster)} and ` +
        `${quote(other.cluster)} need different objects of it, because of what their own charts hold`,
      "define it in each cluster's chart, or move the routes, policies and ConfigMaps that shape it into its chart",
    ),
  ];
}

/** With a file for each resource and no folders, cdk8s names a file by kind and name alone, and keeps the last. */
export function checkFileNames(app: App, objects: readonly ApiObject[]): Finding[] {
  if (app.yamlOutputType !== YamlOutputType.FILE_PER_RESOURCE) return [];
  const clashes = [...groupBy(objects, ({ kind, name }) => `${kind}.${name}`)].flatMap(([file, [first, ...others]]) => {
    const other = others.find((object) => clusterOf(object) !== clusterOf(first));
    return other ? [{ file: `${file}${app.outputFileExtension}`, first, other }] : [];
  });
  // One change mends every clash, so only the first is reported.
  return clashes
    .slice(0, 1)
    .map(({ file, first, other }) =>
      clusterProblem(
        other.chart.node.path,
        'overwritten-file',
        file,
        `its ${other.kind} ${quote(other.name)} and that of ${quote(first.chart.node.path)} are for different ` +
          'clusters, ' +
          `but would both be written to ${quote(file)}`,
        "set the app's yamlOutputType to FOLDER_PER_CHART_FILE_PER_RESOURCE or FILE_PER_CHART",
      ),
    );
}

function clusterProblem(
  place: string,
  id: keyof typeof CLUSTER_PROBLEMS,
  value: unknown,
  message: string,
  fix: string,
): Finding {
  return { id, severity: CLUSTER_PROBLEMS[id], place, value, message, fix };
}
