// A ServiceMonitor finds a pod once for each Service, and at rest a Service and its aliases select the same pods.
// Prometheus scrapes targets with equal labels only once, so the monitor is made to select the aliases and to label
// their targets as the Service's.
import { listOf, Manifest } from '../../core/manifests';
import { GROUP } from '../../release/api/names';
import { LabelSelector } from '../../release/observed';
import { matches } from '../../release/selectors';
import { Labels } from '../../routers/traffic/model';
import { ServiceManifest } from '../intent';
import { LabelRequirement, requirementsOf } from '../selectors';
import { pick, Relabeling, ServiceMonitor } from './attached-objects';

/** An alias has an annotation with this prefix for each thing that a monitor reads of the Service, such as `name`. */
const STAND_IN = `stable.${GROUP}/`;
const MAX_ANNOTATION_NAME = 63;

const META = '__meta_kubernetes_service_';
const STAND_IN_META = `${META}annotation_${sanitize(STAND_IN)}`;
const ENDPOINTS_NAME = '__meta_kubernetes_endpoints_name';

/** Puts the annotations in place of what Prometheus has discovered of the alias itself. */
const READ_STAND_INS: Relabeling = { action: 'labelmap', regex: `${STAND_IN_META}(.+)`, replacement: `${META}$1` };

/** Labels by which a tool takes an object for its own, and may prune it, or publishes a Service. */
const CLAIMING = new RegExp(
  [
    '^app\\.kubernetes\\.io/(instance|managed-by)$',
    '^heritage$',
    '^istio\\.io/global$',
    'external-dns',
    'prune',
    '(^|\\.)(argoproj\\.io|fluxcd\\.io|helm\\.sh|k14s\\.io|applyset\\.kubernetes\\.io|tanka\\.dev)/',
    '(^|\\.)(mirror\\.linkerd\\.io|tailscale\\.com)/',
  ].join('|'),
);

/** What an alias needs for these monitors to select it as they do the Service, and to take it for the Service. */
export function monitoredMetadata(root: ServiceManifest, monitors: readonly ServiceMonitor[]): Manifest['metadata'] {
  const { name = '', labels = {}, annotations = {} } = root.metadata ?? {};
  const selected = monitors.flatMap(({ spec }) => requirementsOf(spec?.selector ?? {})).map(({ key }) => key);
  const relabelings = monitors
    .filter((monitor) => mayFindAliases(monitor, labels))
    .map(coverAliases)
    .flatMap(({ spec }) => listOf(spec?.endpoints))
    .flatMap((endpoint) => listOf(endpoint.relabelings));
  const read = [...discovered('label', labels), ...discovered('annotation', annotations)].filter(
    ([fact]) => fact.length <= MAX_ANNOTATION_NAME && relabelings.some((rule) => reads(rule, META + fact)),
  );
  const standIns = relabelings.length > 0 ? [['name', name], ...read] : [];
  return {
    labels: pick(labels, (key) => selected.includes(key) && !CLAIMING.test(key)),
    annotations: Object.fromEntries(standIns.map(([fact, value]) => [STAND_IN + fact, value])),
  };
}

/** Whether the labels that an alias takes from a Service with these labels let the monitor select it. */
export function mayFindAliases({ spec }: ServiceMonitor, labels: Labels): boolean {
  return matches(withoutClaimingLabels(spec?.selector), labels);
}

/** The result finds the same targets as before, with the same labels, and those of aliases besides. */
export function coverAliases(monitor: ServiceMonitor): ServiceMonitor {
  const endpoints = listOf(monitor.spec?.endpoints).map((endpoint) => {
    const own = listOf(endpoint.relabelings);
    if (own[0]?.regex === READ_STAND_INS.regex) return endpoint;
    return { ...endpoint, relabelings: [...relabelingsFor(monitor, own), ...own] };
  });
  return { ...monitor, spec: { ...monitor.spec, selector: withoutClaimingLabels(monitor.spec?.selector), endpoints } };
}

function withoutClaimingLabels({ matchLabels, matchExpressions }: LabelSelector = {}): LabelSelector {
  return {
    ...(matchLabels && { matchLabels: pick(matchLabels, (key) => !CLAIMING.test(key)) }),
    ...(matchExpressions && { matchExpressions: listOf(matchExpressions).filter(({ key }) => !CLAIMING.test(key)) }),
  };
}

/** The operator has set its target labels from the alias by the time that these run, so they repeat its steps. */
function relabelingsFor({ spec = {} }: ServiceMonitor, own: readonly Relabeling[]): Relabeling[] {
  const { selector = {}, jobLabel, targetLabels, podTargetLabels } = spec;
  const set = (targetLabel: string, source: string): Relabeling => ({
    action: 'replace',
    sourceLabels: [source],
    regex: '(.+)',
    targetLabel,
  });
  const name = `${STAND_IN_META}name`;
  return [
    READ_STAND_INS,
    ...requirementsOf(selector)
      .filter(({ key }) => CLAIMING.test(key))
      .map(filterOf),
    set('service', name),
    ...listOf(targetLabels).map((key) => set(sanitize(key), `${META}label_${sanitize(key)}`)),
    ...listOf(podTargetLabels).map((key) => set(sanitize(key), `__meta_kubernetes_pod_label_${sanitize(key)}`)),
    set('job', name),
    ...(jobLabel ? [set('job', `${META}label_${sanitize(jobLabel)}`)] : []),
    ...(own.some((rule) => reads(rule, ENDPOINTS_NAME)) ? [set(ENDPOINTS_NAME, name)] : []),
  ];
}

/** A part of the selector that an alias cannot meet with a label of its own. */
function filterOf({ key, operator, values }: LabelRequirement): Relabeling {
  const action = operator === 'In' || operator === 'Exists' ? 'keep' : 'drop';
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    return { action, sourceLabels: [`${META}labelpresent_${sanitize(key)}`], regex: 'true' };
  }
  // A dot is the only character of a label's value that means something in a regex.
  const regex = listOf(values)
    .map((value) => String(value).replaceAll('.', '\\.'))
    .join('|');
  return { action, sourceLabels: [`${META}label_${sanitize(key)}`], regex };
}

/** Prometheus's names and values for the labels or annotations of a Service, without their common prefix. */
function discovered(kind: 'label' | 'annotation', values: Labels): string[][] {
  return Object.entries(values).flatMap(([key, value]) => [
    [`${kind}_${sanitize(key)}`, value],
    [`${kind}present_${sanitize(key)}`, 'true'],
  ]);
}

function reads({ action, sourceLabels, regex = '' }: Relabeling, name: string): boolean {
  if (action?.toLowerCase() !== 'labelmap') return listOf(sourceLabels).includes(name);
  // A `labelmap` may read any label that starts as its regex does.
  return regex !== READ_STAND_INS.regex && name.startsWith(/^\^?(\w*)/.exec(regex)?.[1] ?? '');
}

function sanitize(key: string): string {
  return String(key).replace(/\W/g, '_');
}
