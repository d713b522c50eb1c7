// VirtualServices in words, for a graph.
import type { Field } from '../../core/manifests';
import type { ServiceDirectory } from '../common/directory';
import { inPercent, type Target } from '../common/route';
import {
  type BackendSummary,
  type CallerSummary,
  compact,
  describeCondition,
  podsIn,
  type RouteSummary,
  type RuleSummary,
} from '../common/summary';
import { mergedHttpRules, type MergedRule } from './delegates';
import { type IstioMatch, type IstioRule, MESH, type VirtualService } from './parse';
import { isCatchAll } from './trace/http';
import { virtualServices, withEffectiveWeights } from './virtual-services';
import { exportedTo } from './visibility';

/** A delegate has no hosts. Its rules are drawn where they are spliced in. */
export function summarize(directory: ServiceDirectory): RouteSummary[] {
  const { manifests } = directory;
  return virtualServices(manifests)
    .filter(({ hosts }) => hosts.length > 0)
    .map((route) => {
      const { kind, namespace, name, spec } = route.entry;
      const hosts = spec.at('hosts').texts.map((host) => directory.expand(host.toLowerCase(), namespace));
      const httpRules = mergedHttpRules(route.entry, manifests).filter(isDrawn);
      const opaqueRules = route.rules.filter(({ layer }) => layer !== 'http').filter(isDrawn);
      return {
        kind,
        namespace,
        name,
        callers: callersOf(route),
        hosts: hosts.map((host) => directory.shorten(host)),
        rules: [
          ...httpRules.map((rule) => summarizeHttpRule(rule, directory)),
          ...opaqueRules.map((rule) => summarizeOpaqueRule(rule, directory)),
        ],
      };
    });
}

/** A lane's two rules are alike at rest, and the first matches no pod then. */
function isDrawn({ lane }: IstioRule): boolean {
  return lane?.side !== 'canary';
}

function callersOf({ entry, boundTo }: VirtualService): CallerSummary[] {
  const namespaces = exportedTo(entry);
  const pods = podsIn(namespaces.includes('*') ? undefined : namespaces.join(', '));
  return boundTo.map((name) => (name === MESH ? pods : { kind: 'gateway', name }));
}

function summarizeHttpRule(rule: MergedRule, directory: ServiceDirectory): RuleSummary {
  const { name, matches, dropped, setting } = rule;
  const [redirect, response, rewrite, retries] = ['redirect', 'directResponse', 'rewrite', 'retries'].map(setting);
  return {
    name,
    matches: matches.map(describeMatch),
    effects: compact(
      dropped && `dropped: ${dropped}`,
      redirect.present && `redirect ${newUrl(redirect) || redirect.at('scheme').asText}`,
      response.present && `answer ${response.at('status').asText}`,
      rewrite.present && `rewrite to ${newUrl(rewrite)}`,
      setting('timeout').text && `timeout ${setting('timeout').text}`,
      retries.present && `retries ${retries.at('attempts').number ?? 0}`,
      setting('fault').present && 'injects faults',
    ),
    backends: backendsOf(rule, directory),
  };
}

function newUrl(action: Field): string {
  const path = action.at('uri').text ?? action.at('uriRegexRewrite', 'rewrite').asText;
  return action.at('authority').asText + path;
}

function summarizeOpaqueRule(rule: IstioRule, directory: ServiceDirectory): RuleSummary {
  const matches = rule.matches.map((match) => [
    rule.layer.toUpperCase(),
    ...describeMatch(match),
    ...[...match.sniHosts, ...match.destinationSubnets].map((target) => `to ${target}`),
  ]);
  return { matches, effects: [], backends: backendsOf(rule, directory) };
}

function describeMatch(match: IstioMatch): string[] {
  const { conditions, port, sourceNamespace, sourceLabels, gateways } = match;
  const source = compact(sourceNamespace, ...Object.entries(sourceLabels).map((label) => label.join('=')));
  return compact(
    source.length > 0 && `from ${source.join(' ')}`,
    gateways.length > 0 && `via ${gateways.join(' or ')}`,
    port && `port ${port}`,
    ...(isCatchAll(match) ? [] : conditions.map(describeCondition)),
  );
}

function backendsOf({ backends, mirrors }: IstioRule, directory: ServiceDirectory): BackendSummary[] {
  const summaryOf = ({ nameAt, port, subset }: Target, weight: number): BackendSummary => ({
    host: directory.shorten(directory.expand(nameAt.asText, nameAt.entry.namespace)),
    port,
    subset,
    weight,
  });
  return [
    ...inPercent(withEffectiveWeights(backends)).map((backend) => summaryOf(backend, backend.weight)),
    ...mirrors.map((mirror): BackendSummary => ({ ...summaryOf(mirror, mirror.percent), role: 'mirror' })),
  ];
}
