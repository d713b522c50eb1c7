import { describeField } from '../../core/findings';
import { resolveHost } from '../../core/hosts';
import { call, Code, Expression, Props, some, unless } from './code/expression';
import { serviceAt, withoutFlagger } from './destinations';
import { entryOf } from './entry';
import { Given, Note } from './given';
import { GivenObject } from './objects';
import { retriesOf, timeoutOf } from './policy';
import { Program } from './program';
import { answersOf, rulesOf } from './rules';
import { foreignService, Service } from './service';

/**
 * Adds a VirtualService: as a `MeshRoute` if that can say all of it, and otherwise as it is, so that no routing is
 * lost.
 */
export function addRoute(object: GivenObject, services: readonly Service[], program: Program, notes: Note[]): void {
  const { name, namespace, root } = object;
  const spec = withoutFlagger(object, services);
  const manifest = object.withSpec(spec);
  object.claimed = true;

  const trialNotes: Note[] = [];
  const trial = Given.of({ ...root.origin, manifest }, trialNotes).at('spec');
  const props = meshRouteOf(trial, namespace, services);
  const [obstacle] = trial.unused();
  if (props.hosts && !obstacle) {
    notes.push(...trialNotes);
    program.add(namespace, 'MeshRoute', name, { metadata: manifest.metadata, ...props }, { from: root });
    return;
  }

  const why = obstacle ? `a MeshRoute cannot say ${describeField(obstacle.path)}` : 'it is a delegate';
  root.note('changed', `${why}, so the app keeps it as a VirtualService`);
  const route = program.add(namespace, 'ApiObject', name, manifest, { from: root });
  const destinations = ['http', 'tcp', 'tls']
    .flatMap((layer) => trial.at(layer).items())
    .flatMap((rule) => rule.at('route').items());
  if (destinations.some((to) => serviceAt(to.at('destination', 'host').value, '', namespace, services))) {
    program.add(namespace, 'AdoptedRoute', `${name}-adopted`, { route }, { from: root });
  }
}

function meshRouteOf(spec: Given, namespace: string | undefined, services: readonly Service[]): Props {
  // A route for a Service's own name must replace that Service's, which only adoption does.
  const further = (host: Code) =>
    typeof host === 'string' && !resolveHost(host, namespace ?? '').includes('/') ? host : undefined;
  const hosts = spec
    .at('hosts')
    .items()
    .flatMap((host) => host.as(further) ?? []);
  const backendsOf = (rule: Given) => {
    const all = rule.at('route').items();
    const weights = all.map((to) => to.at('weight').number() ?? 0);
    if (all.length > 1 && weights.reduce((a, b) => a + b) !== 100) return undefined;
    const weightOf = (i: number) => (all.length > 1 ? weights[i] : undefined);
    return some(all.flatMap((to, i) => backendOf(to.at('destination'), weightOf(i), namespace, services) ?? []));
  };
  const mirrorsOf = (rule: Given) => {
    const backend = backendOf(rule.at('mirror'), undefined, namespace, services);
    return backend && [{ backend, percent: unless(rule.at('mirrorPercentage', 'value').number(), 100) }];
  };
  const rules = spec
    .at('http')
    .items()
    .flatMap((rule) => {
      const actions = {
        timeout: timeoutOf(rule),
        retries: retriesOf(rule.at('retries')),
        mirrors: mirrorsOf(rule),
        ...answersOf(rule),
      };
      noteInherited(rule, namespace, services);
      return rulesOf(rule, { ...actions, backends: backendsOf(rule) }).map((props) => ({
        name: rule.at('name').text(),
        ...props,
      }));
    });
  const tcpRules = spec
    .at('tcp')
    .items()
    .flatMap((rule) => {
      const matches = rule.at('match').items();
      const ports = matches.length > 0 ? matches.map((match) => match.at('port').number()) : [undefined];
      return ports.map((port) => ({ port, backends: backendsOf(rule) }));
    });
  return { ...entryOf(spec, hosts, namespace), rules: some(rules), tcpRules: some(tcpRules) };
}

function backendOf(
  destination: Given,
  weight: number | undefined,
  from: string | undefined,
  services: readonly Service[],
): Expression | undefined {
  const port = destination.at('port', 'number').number();
  return destination.at('host').as((host) => {
    const service = serviceAt(host, '', from, services);
    if (service) return service.backend(port, weight);
    if (typeof host !== 'string' || !port || serviceAt(host, '-canary', from, services)) return undefined;
    const [namespace, name] = resolveHost(host, from ?? '').split('/');
    if (name === undefined) return call('Backend.external', host, { port, weight, register: false });
    return namespace ? foreignService(name, namespace, port).call('backend', some({ weight })) : undefined;
  });
}

function noteInherited(rule: Given, from: string | undefined, services: readonly Service[]): void {
  const reached = rule
    .at('route')
    .items()
    .flatMap((to) => serviceAt(to.at('destination', 'host').value, '', from, services) ?? []);
  for (const key of ['timeout', 'retries']) {
    if (!rule.at(key).present && reached.some(({ canary }) => canary.service.at(key).present)) {
      rule.note('changed', `it now has the ${key} of the service that it leads to`);
    }
  }
}
