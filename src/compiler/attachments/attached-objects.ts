// The user's objects that name or select a Service, indexed by that Service.
import { hostCovers, resolveHost, serviceHost } from '../../core/hosts';
import { listOf, Manifest } from '../../core/manifests';
import { LabelSelector } from '../../release/observed';
import { matches } from '../../release/selectors';
import { Address, Labels } from '../../routers/traffic/model';
import { copyName, serviceKey } from '../../routers/traffic/names';
import { requirementsOf, SelectorIndex } from '../selectors';

export interface UserSubset {
  readonly name: string;
  readonly labels?: Labels;
}

export type DestinationRule = Manifest<{
  readonly host?: string;
  readonly workloadSelector?: unknown;
  readonly subsets?: readonly UserSubset[];
}>;

export interface TargetRef {
  readonly group?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly sectionName?: string;
}

export type Policy = Manifest<{ readonly targetRef?: TargetRef; readonly targetRefs?: readonly TargetRef[] }>;

export type ReferenceGrant = Manifest<{ readonly to?: readonly TargetRef[] }>;

export type Sidecar = Manifest<{ readonly egress?: readonly { readonly hosts?: readonly string[] }[] }>;

export interface Relabeling {
  readonly action?: string;
  readonly sourceLabels?: readonly string[];
  readonly regex?: string;
  readonly targetLabel?: string;
  readonly replacement?: string;
}

export type ServiceMonitor = Manifest<{
  readonly selector?: LabelSelector;
  readonly namespaceSelector?: { readonly any?: boolean; readonly matchNames?: readonly string[] };
  readonly jobLabel?: string;
  readonly targetLabels?: readonly string[];
  readonly podTargetLabels?: readonly string[];
  readonly endpoints?: readonly { readonly relabelings?: readonly Relabeling[] }[];
}>;

/** One of the user's objects, made again for an alias. */
export interface Copy {
  readonly original: Manifest;
  readonly manifest: Manifest;
}

const NAMED_KINDS = [
  'networking.istio.io/DestinationRule',
  'networking.istio.io/Sidecar',
  'gateway.networking.k8s.io/ReferenceGrant',
  'monitoring.coreos.com/ServiceMonitor',
];

/** Istio's kinds with `targetRefs` whose names do not end in "Policy", as Gateway API asks of all others. */
const ISTIO_POLICIES = ['RequestAuthentication', 'Telemetry', 'EnvoyFilter', 'WasmPlugin', 'TrafficExtension'];

/** No label has this key, so it can stand for the namespace in a selector. */
const NAMESPACE = ' namespace';

export function isAttachable(apiGroup: string, kind: string): boolean {
  return NAMED_KINDS.includes(`${apiGroup}/${kind}`) || isPolicy(kind);
}

function isPolicy(kind: string): boolean {
  return kind.endsWith('Policy') || ISTIO_POLICIES.includes(kind);
}

export class AttachedObjects {
  private readonly byService = new Map<string, Set<Manifest>>();
  private readonly wildcardRules: DestinationRule[] = [];
  private readonly monitorIndex = new SelectorIndex<ServiceMonitor>();

  constructor(manifests: readonly Manifest[]) {
    for (const manifest of manifests) {
      if (manifest.kind === 'DestinationRule') this.addRule(manifest as DestinationRule);
      else if (manifest.kind === 'Sidecar') this.addSidecar(manifest as Sidecar);
      else if (manifest.kind === 'ServiceMonitor') this.addMonitor(manifest as ServiceMonitor);
      else this.add(isPolicy(manifest.kind) ? 'Policy' : manifest.kind, manifest, targetKeys(manifest));
    }
  }

  destinationRules(service: Address): DestinationRule[] {
    return this.find('DestinationRule', service);
  }

  /** Those for a wildcard that covers the Service. They cover its aliases too. */
  wildcardDestinationRules({ name, namespace = 'default' }: Address, clusterDomain: string): DestinationRule[] {
    const host = serviceHost(name, namespace, clusterDomain);
    return this.wildcardRules.filter(({ spec }) => hostCovers(String(spec?.host), host));
  }

  policies(service: Address): Policy[] {
    return this.find('Policy', service);
  }

  grants(service: Address): ReferenceGrant[] {
    return this.find('ReferenceGrant', service);
  }

  sidecars(service: Address): Sidecar[] {
    return this.find('Sidecar', service);
  }

  /** Those whose selector asks for no label that the Service lacks. It may still rule the Service out by another. */
  monitors({ namespace = '' }: Address, labels: Labels): ServiceMonitor[] {
    const candidates = new Set(this.monitorIndex.selecting({ [NAMESPACE]: namespace, ...labels }));
    return [...candidates].filter(({ spec }) => {
      const asked = requirementsOf(spec?.selector ?? {}).filter(({ operator }) => ['In', 'Exists'].includes(operator));
      return matches({ matchExpressions: asked } as LabelSelector, labels);
    });
  }

  private addRule(rule: DestinationRule): void {
    const host = String(rule.spec?.host);
    if (host.startsWith('*')) this.wildcardRules.push(rule);
    else this.add(rule.kind, rule, serviceKeys(host, rule));
  }

  private addSidecar(sidecar: Sidecar): void {
    const hosts = listOf(sidecar.spec?.egress).flatMap((listener) => listOf(listener.hosts));
    const services = hosts.flatMap((entry) => serviceKeys(String(entry).split('/')[1] ?? '', sidecar));
    this.add(sidecar.kind, sidecar, services);
  }

  private addMonitor(monitor: ServiceMonitor): void {
    const { selector, namespaceSelector } = monitor.spec ?? {};
    const home = monitor.metadata?.namespace;
    const listed = listOf(namespaceSelector?.matchNames);
    // A chart that leaves its namespace to kubectl lists the one that it will be applied to.
    const namespaces = listed.length > 0 ? [...listed, ...(home ? [] : [''])] : [home ?? ''];
    const scopes: Labels[] = namespaceSelector?.any ? [{}] : namespaces.map((name) => ({ [NAMESPACE]: name }));
    for (const scope of scopes) this.monitorIndex.add({ ...scope, ...selector?.matchLabels }, monitor);
  }

  private add(kind: string, manifest: Manifest, services: readonly string[]): void {
    for (const key of services.map((service) => `${kind} ${service}`)) {
      this.byService.set(key, (this.byService.get(key) ?? new Set<Manifest>()).add(manifest));
    }
  }

  private find<T extends Manifest>(kind: string, service: Address): T[] {
    return [...(this.byService.get(`${kind} ${serviceKey(service)}`) ?? [])] as T[];
  }
}

/** The keys of the Services that a host may mean. An app without a namespace is in "default" if it says so itself. */
export function serviceKeys(host: string, { metadata }: Manifest): string[] {
  const key = resolveHost(host, metadata?.namespace ?? '');
  return key.startsWith('default/') && !metadata?.namespace ? [key, key.slice('default'.length)] : [key];
}

/** Another Service's host, short or full as the given one is. */
export function renameHost(host: string, name: string): string {
  return host.replace(/^[^.]+/, name);
}

/** The key of the Service that a reference names, if it names one. */
export function targetKey(target: TargetRef, { metadata }: Manifest): string | undefined {
  const { group, kind, name = '', namespace } = target;
  const isService = kind === 'Service' && (!group || group === 'core');
  return isService ? serviceKey({ name, namespace: namespace ?? metadata?.namespace }) : undefined;
}

function targetKeys(manifest: Manifest): string[] {
  const { targetRef, targetRefs, to } = { ...(manifest as Policy).spec, ...(manifest as ReferenceGrant).spec };
  const targets = manifest.kind === 'ReferenceGrant' ? listOf(to) : listOf([targetRef, ...listOf(targetRefs)]);
  return targets.flatMap((target) => targetKey(target, manifest) ?? []);
}

/** Istio's keys say which control plane reads an object, and whether it is a dry run. Ours acknowledge findings. */
const COPIED_METADATA = /^([^/]+\.)?(istio\.io|cdk8s-mesh\.dev)\//;

/** The copy is in the original's namespace. It takes none of the labels by which a tool would claim it. */
export function copyFor(original: Manifest, alias: string, spec: unknown): Copy {
  const { apiVersion, kind, metadata: { name = '', namespace, labels, annotations } = {} } = original;
  const copied = (all?: Labels) => pick(all, (key) => COPIED_METADATA.test(key));
  const metadata = { name: copyName(name, alias), namespace, labels: copied(labels), annotations: copied(annotations) };
  return { original, manifest: { apiVersion, kind, metadata, spec } };
}

export function pick(labels: Labels | undefined, wanted: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(labels ?? {}).filter(([key]) => wanted(key)));
}
