// A stand-in for the Prometheus Operator: the relabelling that it gives Prometheus for a ServiceMonitor's endpoint.
const SERVICE = '__meta_kubernetes_service_';

export interface RelabelConfig {
  readonly action?: string;
  readonly source_labels?: string[];
  readonly regex?: string;
  readonly target_label?: string;
  readonly replacement?: string;
}

export const sanitize = (key: string) => key.replace(/\W/g, '_');

export function relabelConfigs({ spec }, endpoint): RelabelConfig[] {
  const {
    selector: { matchLabels = {}, matchExpressions = [] },
    jobLabel,
    targetLabels = [],
    podTargetLabels = [],
  } = spec;
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  const set = (target: string, source: string) => ({ source_labels: [source], regex: '(.+)', target_label: target });
  return [
    ...[...equalities, ...matchExpressions].map(filterOf),
    { action: 'keep', source_labels: ['__meta_kubernetes_endpoint_port_name'], regex: endpoint.port },
    set('namespace', '__meta_kubernetes_namespace'),
    set('service', `${SERVICE}name`),
    set('pod', '__meta_kubernetes_pod_name'),
    ...targetLabels.map(sanitize).map((key) => set(key, `${SERVICE}label_${key}`)),
    ...podTargetLabels.map(sanitize).map((key) => set(key, `__meta_kubernetes_pod_label_${key}`)),
    set('job', `${SERVICE}name`),
    ...(jobLabel ? [set('job', `${SERVICE}label_${sanitize(jobLabel)}`)] : []),
    { target_label: 'endpoint', replacement: endpoint.port },
    ...(endpoint.relabelings ?? []).map(({ sourceLabels, targetLabel, ...rest }) => ({
      source_labels: sourceLabels,
      target_label: targetLabel,
      ...rest,
    })),
  ];
}

function filterOf({ key, operator, values = [] }): RelabelConfig {
  const [value, present] = ['label', 'labelpresent'].map((kind) => `${SERVICE}${kind}_${sanitize(key)}`);
  const action = operator === 'In' || operator === 'Exists' ? 'keep' : 'drop';
  return operator.endsWith('In')
    ? { action, source_labels: [value, present], regex: `(${values.join('|').replaceAll('.', '\\.')});true` }
    : { action, source_labels: [present], regex: 'true' };
}
