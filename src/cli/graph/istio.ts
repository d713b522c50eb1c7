import { audienceOf } from '../../routers/istio/visibility';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { Entry, Field, ManifestSet } from '../../core/manifests';
import { hostIn } from '../../routers/istio/trace/destination';
import { HttpRule, httpRulesOf } from '../../routers/istio/trace/http-rules';
import { isCatchAll, Match, matchOf } from '../../routers/istio/trace/match';
import { fullGateway, MESH } from '../../routers/istio/trace/names';
import { hostsOf, Registry } from '../../routers/istio/trace/registry';
import { namespaceOf } from '../../trace/services';
import { Backend, Caller, condition, given, inPercent, podsIn, Route, Rule, shortHost } from './model';

/** A delegate has no hosts. Its rules are drawn where they are spliced in. */
export function istioRoutes(manifests: ManifestSet): Route[] {
  const registry = new Registry(manifests);
  return manifests
    .all(VIRTUAL_SERVICE)
    .filter((entry) => hostsOf(entry).length > 0)
    .map((entry) => ({
      kind: entry.kind,
      namespace: namespaceOf(entry),
      name: entry.name,
      callers: callersOf(entry),
      hosts: hostsOf(entry).map(shortHost),
      rules: [
        ...httpRulesOf(entry, registry).map(httpRule),
        ...['tls', 'tcp'].flatMap((layer) =>
          entry.spec.at(layer).items.map((rule) => opaqueRule(rule, layer.toUpperCase())),
        ),
      ],
    }));
}

function callersOf(entry: Entry): Caller[] {
  const gateways = entry.spec.at('gateways').texts.map((gateway) => fullGateway(gateway, entry));
  const audience = audienceOf(entry.spec.at('exportTo').texts, namespaceOf(entry));
  return (gateways.length > 0 ? gateways : [MESH]).map((name) =>
    name === MESH ? podsIn(audience.includes('*') ? undefined : audience.join(', ')) : { kind: 'gateway', name },
  );
}

function httpRule({ ref, matches, dropped, at }: HttpRule): Rule {
  const target = (field: Field) =>
    given(field.at('authority').text, field.at('uri').text ?? field.at('uriRegexRewrite', 'rewrite').text).join('');
  const share = (percentage: Field) => percentage.at('value').number ?? 100;
  const mirrors = [
    ...(at('mirror').present ? [backend(at('mirror'), share(at('mirrorPercentage')))] : []),
    ...at('mirrors').items.map((mirror) => backend(mirror.at('destination'), share(mirror.at('percentage')))),
  ];
  return {
    name: ref.name,
    matches: matches.map(conditionsOf),
    effects: given(
      dropped && `dropped: ${dropped}`,
      at('redirect').present && `redirect ${target(at('redirect')) || (at('redirect').at('scheme').text ?? '')}`,
      at('directResponse').present && `answer ${at('directResponse').at('status').number ?? ''}`,
      at('rewrite').present && `rewrite to ${target(at('rewrite'))}`,
      at('timeout').text && `timeout ${at('timeout').text}`,
      at('retries').present && `retries ${at('retries').at('attempts').number ?? 0}`,
      at('fault').present && 'injects faults',
    ),
    backends: [...split(at('route')), ...mirrors.map((mirror): Backend => ({ ...mirror, role: 'mirror' }))],
  };
}

function opaqueRule(rule: Field, layer: string): Rule {
  const matches = rule
    .at('match')
    .items.map((match) => [
      layer,
      ...conditionsOf(matchOf(match)),
      ...[...match.at('sniHosts').texts, ...match.at('destinationSubnets').texts].map((target) => `to ${target}`),
    ]);
  return { matches: matches.length > 0 ? matches : [[layer]], effects: [], backends: split(rule.at('route')) };
}

function conditionsOf(match: Match): string[] {
  const {
    line: { uri, ...line },
    headers,
    withoutHeaders,
    queryParams,
    port,
    sourceNamespace,
    sourceLabels,
    gateways,
  } = match;
  const source = given(sourceNamespace, ...Object.entries(sourceLabels).map((label) => label.join('=')));
  return given(
    source.length > 0 && `from ${source.join(' ')}`,
    gateways.length > 0 && `via ${gateways.join(' or ')}`,
    port && `port ${port}`,
    uri && !isCatchAll(match) && condition(undefined, uri),
    ...Object.entries({ ...line, ...headers }).map(([name, text]) => condition(name, text)),
    ...Object.entries(withoutHeaders).map(([name, text]) => `not (${condition(name, text)})`),
    ...Object.entries(queryParams).map(([name, text]) => condition(`?${name}`, text)),
  );
}

/** A lone destination takes all traffic whatever its weight. */
function split({ items }: Field): Backend[] {
  return inPercent(
    items.map((share) => backend(share.at('destination'), items.length === 1 ? 1 : (share.at('weight').number ?? 0))),
  );
}

function backend(destination: Field, weight: number): Backend {
  return {
    host: shortHost(hostIn(destination)),
    port: destination.at('port', 'number').number,
    subset: destination.at('subset').text,
    weight,
  };
}
