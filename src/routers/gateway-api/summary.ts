// HTTPRoutes and GRPCRoutes in words, for a graph.
import { SERVICE } from '../../core/kinds';
import type { Field } from '../../core/manifests';
import type { ServiceDirectory } from '../common/directory';
import { inPercent, type RouteMatch } from '../common/route';
import {
  type BackendSummary,
  type CallerSummary,
  compact,
  describeCondition,
  podsIn,
  type RouteSummary,
  type RuleSummary,
} from '../common/summary';
import { type ApiRoute, type ApiRule, filtersOf, type Reference } from './parse';
import { takesEveryPath } from './precedence';
import { routesInEffect, serviceParents } from './routes';

export function summarize({ manifests }: ServiceDirectory): RouteSummary[] {
  return routesInEffect(manifests).map((route) => {
    const { kind, namespace, name } = route.entry;
    const callers = new Map(route.parents.map(callerOf).map((caller) => [caller.name, caller]));
    const rules = route.rules.map(summarizeRule);
    return { kind, namespace, name, callers: [...callers.values()], hosts: hostsOf(route), rules };
  });
}

const shortName = ({ name, namespace }: Reference): string => `${name}.${namespace}`;

/** A route on a Service of another namespace applies only to the pods of its own. */
function callerOf({ kind, namespace, name, at }: Reference): CallerSummary {
  if (kind !== SERVICE) return { kind: 'gateway', name: `${namespace}/${name}` };
  return podsIn(at.entry.namespace === namespace ? undefined : at.entry.namespace);
}

function hostsOf(route: ApiRoute): string[] {
  const services = serviceParents(route).map((parent) => compact(shortName(parent), parent.port?.toString()).join(':'));
  if (services.length > 0 && services.length === route.parents.length) return [...new Set(services)];
  const hostnames = route.entry.spec.at('hostnames').texts;
  return [...new Set([...services, ...(hostnames.length > 0 ? hostnames : ['*'])])];
}

function summarizeRule({ at, name, matches, backends, mirrors }: ApiRule): RuleSummary {
  const timeout = at.at('timeouts', 'request').text;
  const summaryOf = (backend: Reference, weight: number): BackendSummary => ({
    host: shortName(backend),
    port: backend.port,
    weight,
  });
  return {
    name,
    matches: matches.map(describeMatch),
    effects: compact(
      ...filtersOf(at, 'requestRedirect').map((filter) => `redirect ${newUrl(filter) || filter.at('scheme').asText}`),
      ...filtersOf(at, 'urlRewrite').map((filter) => `rewrite to ${newUrl(filter)}`),
      timeout && `timeout ${timeout}`,
    ),
    backends: [
      ...inPercent(backends).map((backend) => summaryOf(backend, backend.weight)),
      ...mirrors.map((mirror): BackendSummary => ({ ...summaryOf(mirror, mirror.percent), role: 'mirror' })),
    ],
  };
}

function newUrl(filter: Field): string {
  const parts = [filter.at('hostname'), ...filter.at('path').pick('replaceFullPath', 'replacePrefixMatch')];
  return parts.map(({ asText }) => asText).join('');
}

/** The method comes first and stands alone, as in a request line. */
function describeMatch({ conditions }: RouteMatch): string[] {
  const method = conditions.find(({ part }) => part === 'method');
  const others = conditions.filter((condition) => condition !== method && !takesEveryPath(condition));
  return compact(method?.text.value, ...others.map(describeCondition));
}
