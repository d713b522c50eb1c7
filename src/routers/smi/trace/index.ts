// TrafficSplit as its specification describes it.
import { quote } from '../../../core/findings';
import { ROUTE_GROUP, TRAFFIC_SPLIT } from '../kinds';
import { Entry, Field, groupBy, ManifestSet } from '../../../core/manifests';
import { headerTests, rootOf, splitBackends } from '../../../rules/views/splits';
import { dialledPort } from '../../../trace/call';
import { shares } from '../../../trace/canaries';
import { refTo } from '../../../trace/fields';
import { Action, Call, Router, Skip, Trace } from '../../../trace/model';
import { hostOf, lacksPort, namespaceOf, resolve, servicePorts } from '../../../trace/services';
import { miss } from '../../../trace/text';

export class SmiRouter implements Router {
  private readonly splits: Map<string, Entry[]>;

  constructor(private readonly manifests: ManifestSet) {
    // The specification gives the splits of one Service no order. Here those with matches come first.
    const hasMatches = ({ spec }: Entry) => Number(spec.at('matches').filled);
    const splits = [...manifests.all(TRAFFIC_SPLIT)].sort((a, b) => hasMatches(b) - hasMatches(a));
    this.splits = groupBy(splits, (split) => hostOf(rootOf(split), namespaceOf(split)));
  }

  route(call: Call): Trace | undefined {
    const host = resolve(call.host, call.namespace, this.splits, this.manifests) ?? '';
    const splits = this.splits.get(host);
    if (call.gateway || !splits) return undefined;
    const ports = servicePorts(this.manifests).get(host) ?? [];
    const port = dialledPort(
      call,
      ports.map((each) => each.port),
    );
    if (lacksPort(host, port, this.manifests)) return undefined;
    const isOpaque = ports.some(
      (each) => each.port === port && (each.treatment === 'opaque' || each.stated.text?.startsWith('linkerd.io/')),
    );
    const arrival: Call = isOpaque ? { ...call, protocol: 'tcp' } : call;

    const skipped: Skip[] = [];
    for (const split of splits) {
      const reason = this.splitMiss(split, arrival);
      if (reason) skipped.push({ rule: refTo(split.spec), reason });
      else {
        return {
          ...forward(this.backends(split, port, call), port, arrival, 'the split applies'),
          rule: refTo(split.spec),
          skipped,
        };
      }
    }
    return {
      ...forward(
        [{ host, weight: 100 }],
        port,
        arrival,
        "no split matches, so the root Service's own endpoints get it",
      ),
      skipped,
    };
  }

  /** One that lacks the port is left out. */
  private backends(split: Entry, port: number, call: Call) {
    const written = splitBackends(split)
      .map((backend) => ({
        host: hostOf(backend.at('service').text ?? '', namespaceOf(split)),
        weight: Number(backend.at('weight').value) || 0,
      }))
      .filter(({ host }) => !lacksPort(host, port, this.manifests));
    return written.some(({ weight }) => weight > 0) ? shares(written, call) : [];
  }

  private splitMiss({ spec, namespace }: Entry, call: Call): string | undefined {
    if (!spec.at('matches').filled) return undefined;
    if (call.protocol !== 'http') return 'it is for HTTP requests';
    const misses = spec.at('matches').items.flatMap((reference) => {
      const name = reference.at('name').text ?? '';
      const group = this.manifests.find(ROUTE_GROUP, namespace, name);
      return group
        ? group.spec.at('matches').items.map((match) => requestMiss(match, call))
        : `there is no HTTPRouteGroup ${quote(name)}`;
    });
    return misses.includes(undefined) ? undefined : [...new Set(misses)].join('; ') || 'its HTTPRouteGroups are empty';
  }
}

function requestMiss(match: Field, call: Call): string | undefined {
  const path = match.at('pathRegex').text;
  const methods = match.at('methods').texts;
  if (methods.length > 0 && !methods.includes('*') && !methods.includes(call.method)) {
    return `the method is none of ${quote(methods)}`;
  }
  return [
    // It is anchored at its start only.
    path && miss('the path', call.path, { kind: 'regex', value: `(?:${path}).*` }),
    ...headerTests(match).map(({ key, text = '' }) =>
      miss(`the header ${quote(key)}`, call.headers.get(String(key).toLowerCase()), { kind: 'regex', value: text }),
    ),
  ].find(Boolean);
}

function forward(
  backends: readonly { host: string; weight: number }[],
  port: number,
  call: Call,
  reason: string,
): Action {
  if (backends.length === 0) {
    return {
      outcome: 'no-route',
      reason: `no backend of the split has a weight and the port ${port}`,
      destinations: [],
    };
  }
  const headers = Object.fromEntries(call.headers);
  const isHttp = call.protocol === 'http';
  return {
    outcome: 'forward',
    reason,
    destinations: backends.map((backend) => ({
      ...backend,
      port,
      trafficPolicy: {},
      ...(isHttp && { headers, responseHeaders: {} }),
    })),
    ...(isHttp && { authority: call.authority, path: call.path + call.query, headers }),
  };
}
