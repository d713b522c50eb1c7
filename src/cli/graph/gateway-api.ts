import { SERVICE } from '../../core/kinds';
import { Entry, Field, ManifestSet } from '../../core/manifests';
import { ApiMatch, matchesOf, takesEveryPath } from '../../rules/views/api-matches';
import { apiRoutes, backendAt, backendsOf, filtersOf, parentsOf, Reference } from '../../rules/views/api-routes';
import { namespaceOf } from '../../trace/services';
import { Backend, Caller, condition, given, inPercent, podsIn, Route, Rule } from './model';

const homeOf = ({ namespace }: Reference): string => namespace || 'default';
const hostOf = (reference: Reference): string => `${reference.name}.${homeOf(reference)}`;

export function gatewayApiRoutes(manifests: ManifestSet): Route[] {
  return apiRoutes(manifests).map((entry) => ({
    kind: entry.kind,
    namespace: namespaceOf(entry),
    name: entry.name,
    callers: [
      ...new Map(
        parentsOf(entry)
          .map(callerOf)
          .map((caller) => [caller.name, caller]),
      ).values(),
    ],
    hosts: hostsOf(entry),
    rules: entry.spec.at('rules').items.map(ruleOf),
  }));
}

/** A route on a Service of another namespace applies only to the pods of its own. */
function callerOf(parent: Reference): Caller {
  if (parent.kind !== SERVICE) return { kind: 'gateway', name: `${homeOf(parent)}/${parent.name}` };
  const own = namespaceOf(parent.at.entry);
  return podsIn(own === homeOf(parent) ? undefined : own);
}

function hostsOf(entry: Entry): string[] {
  const services = parentsOf(entry).filter(({ kind }) => kind === SERVICE);
  const { texts } = entry.spec.at('hostnames');
  const onGateways =
    services.length > 0 && services.length === parentsOf(entry).length ? [] : texts.length > 0 ? texts : ['*'];
  return [
    ...new Set([
      ...services.map((service) => given(hostOf(service), service.port?.toString()).join(':')),
      ...onGateways,
    ]),
  ];
}

function ruleOf(rule: Field): Rule {
  const target = (filter: Field) =>
    given(
      filter.at('hostname').text,
      filter.at('path', 'replaceFullPath').text,
      filter.at('path', 'replacePrefixMatch').text,
    ).join('');
  const backend = (reference: Reference, weight: number): Backend => ({
    host: hostOf(reference),
    port: reference.port,
    weight,
  });
  const mirrored = (mirror: Field) =>
    mirror.at('percent').number ??
    (100 * (mirror.at('fraction', 'numerator').number ?? 100)) / (mirror.at('fraction', 'denominator').number || 100);
  const timeout = rule.at('timeouts', 'request').text;
  return {
    name: rule.at('name').text,
    matches: matchesOf(rule.entry)
      .filter((match) => match.rule.key === rule.key)
      .map(conditionsOf),
    effects: given(
      ...filtersOf(rule, 'requestRedirect').map(
        (filter) => `redirect ${target(filter) || (filter.at('scheme').text ?? '')}`,
      ),
      ...filtersOf(rule, 'urlRewrite').map((filter) => `rewrite to ${target(filter)}`),
      timeout && `timeout ${timeout}`,
    ),
    backends: [
      ...inPercent(backendsOf(rule).map((reference) => backend(reference, reference.at.at('weight').number ?? 1))),
      ...filtersOf(rule, 'requestMirror').map(
        (mirror): Backend => ({ ...backend(backendAt(mirror.at('backendRef')), mirrored(mirror)), role: 'mirror' }),
      ),
    ],
  };
}

function conditionsOf(match: ApiMatch): string[] {
  const { path, method, headers, query } = match;
  return given(
    method,
    path && !takesEveryPath(match) && condition(undefined, path),
    ...[...headers].map(([name, test]) => condition(name, test)),
    ...[...query].map(([name, test]) => condition(`?${name}`, test)),
  );
}
