// How a Service is treated, read from plain manifests as Istio, Gateway API and Prometheus would. It shares no code
// with the compiler.
import { isDeepStrictEqual } from 'node:util';
import { RelabelConfig, relabelConfigs, sanitize } from '../../support/service-monitors';
import { NAMESPACE } from './apps';

type Labels = Record<string, string>;

const PUBLISHING = /external-dns|mirror\.linkerd\.io|argoproj\.io|app\.kubernetes\.io\/instance/;

const ofKind = (manifests: any[], kind: string) => manifests.filter((manifest) => manifest.kind === kind);
const named = (manifests: any[], kind: string, name: string) =>
  ofKind(manifests, kind).find(({ metadata }) => metadata.name === name);
const asSet = (values: unknown[]) => [...new Set(values.map((value) => JSON.stringify(value)))].sort();
const has = (labels: Labels, wanted: Labels = {}) =>
  Object.entries(wanted).every(([key, value]) => labels[key] === value);

export function podLabels(manifests: any[], deployment: string): Labels {
  return named(manifests, 'Deployment', deployment).spec.template.metadata.labels;
}

/** Everything that happens to a pod with these labels because it is reached through this Service. */
export function treatmentOf(manifests: any[], name: string, pod: Labels) {
  const service = named(manifests, 'Service', name);
  const host = `${name}.${NAMESPACE}.svc.cluster.local`;
  const isTarget = (ref) => ref?.kind === 'Service' && ref.name === name;
  const { labels = {}, annotations = {} } = service.metadata;
  return {
    service: [
      labels['istio.io/use-waypoint'],
      annotations['networking.istio.io/exportTo'],
      service.spec.sessionAffinity,
      has(pod, service.spec.selector),
    ],
    trafficPolicy: asSet(
      ofKind(manifests, 'DestinationRule')
        .filter(({ metadata, spec }) => spec.host === host || (spec.host === name && metadata.namespace === NAMESPACE))
        .map(({ metadata, spec: { exportTo, trafficPolicy, subsets = [] } }) => [
          metadata.namespace,
          exportTo,
          trafficPolicy,
          subsets.filter((subset) => has(pod, subset.labels)).map((subset) => [subset.name, subset.trafficPolicy]),
        ]),
    ),
    policies: asSet(
      manifests.flatMap(({ kind, metadata, spec: { targetRef, targetRefs = [], ...settings } }) =>
        [targetRef, ...targetRefs]
          .filter(isTarget)
          .map(({ sectionName }) => [
            kind,
            metadata.namespace,
            metadata.annotations?.['istio.io/dry-run'],
            sectionName,
            settings,
          ]),
      ),
    ),
    grants: asSet(
      ofKind(manifests, 'ReferenceGrant')
        .filter(({ spec }) => spec.to.some(isTarget))
        .map(({ metadata, spec }) => [metadata.namespace, spec.from]),
    ),
    imports: asSet(
      ofKind(manifests, 'Sidecar').flatMap(({ metadata, spec }) =>
        spec.egress[0].hosts
          .filter((entry) => entry.endsWith(`/${host}`))
          .map((entry) => [metadata.name, entry.split('/')[0]]),
      ),
    ),
    scrapes: asSet(scrapesOf(manifests, service, pod)),
  };
}

/**
 * Where a release's Services differ from the service's own, for a pod of these manifests and for one of the earlier
 * ones, which is still stable. Prometheus scrapes equal targets once, so equal scrapes also mean no second scrape.
 */
export function differences(manifests: any[], earlier: any[]): string[] {
  return ofKind(manifests, 'CanaryRelease').flatMap(({ metadata: { name }, spec: { target } }) => {
    const pod = podLabels(manifests, target.deployment);
    const stablePod = podLabels(earlier, target.deployment);
    const expected = treatmentOf(manifests, name, pod);
    const compare = (what: string, actual: object) =>
      Object.keys(expected)
        .filter((aspect) => !isDeepStrictEqual(actual[aspect], expected[aspect]))
        .map((aspect) => `${aspect} of ${what}`);
    const aliases = [target.stableService, target.canaryService].filter((alias) => alias !== name);
    return [
      ...aliases.flatMap((alias) => compare(alias, treatmentOf(manifests, alias, pod))),
      ...[name, ...aliases].flatMap((each) =>
        compare(`${each} for a stable pod`, treatmentOf(manifests, each, stablePod)),
      ),
      ...aliases
        .filter((alias) => isPublished(named(manifests, 'Service', alias)))
        .map((alias) => `exposure of ${alias}`),
    ];
  });
}

function isPublished({ metadata, spec }): boolean {
  const keys = Object.keys({ ...metadata.labels, ...metadata.annotations });
  return spec.type !== 'ClusterIP' || keys.some((key) => PUBLISHING.test(key));
}

/** The targets that Prometheus makes of a pod behind a Service: each one's scrape job, address and labels. */
function scrapesOf(manifests: any[], service, pod: Labels): unknown[] {
  const meta = (prefix: string, values: Labels = {}) =>
    Object.entries(values).flatMap(([key, value]) => [
      [`__meta_kubernetes_${prefix}_${sanitize(key)}`, value],
      [`__meta_kubernetes_${prefix}present_${sanitize(key)}`, 'true'],
    ]);
  const { name, labels, annotations } = service.metadata;
  const discovered = {
    __meta_kubernetes_service_name: name,
    __meta_kubernetes_endpoints_name: name,
    ...Object.fromEntries([
      ...meta('service_label', labels),
      ...meta('service_annotation', annotations),
      ...meta('pod_label', pod),
    ]),
  };
  const monitors = ofKind(manifests, 'ServiceMonitor').filter(
    ({ metadata, spec: { namespaceSelector } }) =>
      namespaceSelector?.any || (namespaceSelector?.matchNames ?? [metadata.namespace]).includes(NAMESPACE),
  );
  return monitors.flatMap((monitor) =>
    monitor.spec.endpoints.flatMap((endpoint, i) =>
      service.spec.ports.flatMap((port) => {
        const target = relabel(
          { ...discovered, __meta_kubernetes_endpoint_port_name: port.name },
          relabelConfigs(monitor, endpoint),
        );
        const kept = Object.entries(target ?? {})
          .filter(([key, value]) => value && !key.startsWith('__'))
          .sort();
        return target ? [[monitor.metadata.name, i, port.targetPort, kept]] : [];
      }),
    ),
  );
}

function relabel(labels: Labels, configs: RelabelConfig[]): Labels | undefined {
  for (const { action = 'replace', source_labels = [], regex = '(.*)', target_label, replacement = '$1' } of configs) {
    const pattern = new RegExp(`^(?:${regex})$`);
    const source = source_labels.map((key) => labels[key] ?? '').join(';');
    const matched = pattern.test(source);
    if ((action === 'keep' && !matched) || (action === 'drop' && matched)) return undefined;
    if (action === 'replace' && matched) labels[target_label!] = source.replace(pattern, replacement);
    for (const [key, value] of action === 'labelmap' ? Object.entries(labels) : []) {
      if (pattern.test(key)) labels[key.replace(pattern, replacement)] = value;
    }
  }
  return labels;
}
