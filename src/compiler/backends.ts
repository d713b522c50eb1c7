// Where a row's traffic goes. Every row gets its backends here, so none can pass by a canary.
import { quote } from '../core/findings';
import { Backend, Callee, Port } from '../routers/traffic/model';
import { canaryName, isLabelValue } from '../routers/traffic/names';
import { isWhole, Report } from '../routers/traffic/problems';
import { layerOf } from '../routers/traffic/protocols';
import { FindService } from '../routers/traffic/renderer';
import { BackendIntent, ServiceTarget } from './intent';
import { audienceOf } from './strategy';

const MAX_WEIGHT = 100;

/** The app's own service of that name, or else the one that a reference states. */
export function serviceOf(intent: ServiceTarget, find: FindService): Callee | undefined {
  return find(intent.service) ?? referenced(intent);
}

/** A port of a service as a whole: its canary pair, or its versions at their own weights. */
export function backendsOf({ name, namespace, canary, audience, versions }: Callee, { port, role }: Port): Backend[] {
  const whole = { service: { name, namespace }, port, share: 1 };
  if (role !== 'split') return [whole];
  const weighted = versions.flatMap(({ name: version, weight }) =>
    weight === undefined ? [] : { ...whole, version, share: weight },
  );
  return weighted.length > 0 ? weighted : [{ ...whole, canary, audience }];
}

/** A weighted list as its author wrote it. A backend that names no port takes `usualPort`, if its service has that. */
export function resolveBackends(
  intents: readonly BackendIntent[],
  find: FindService,
  report: Report,
  usualPort?: number,
): Backend[] {
  const weights = intents.map(({ weight }) => weight);
  const sum = weights.reduce((total: number, weight = 0) => total + weight, 0);
  const bad = weights.findIndex((weight) =>
    weight === undefined ? intents.length > 1 : !isWhole(weight, 0, MAX_WEIGHT),
  );
  if (intents.length === 0) {
    report('invalid-backend', [], 'the list of backends is empty', 'name at least one');
  } else if (bad >= 0) {
    report(
      'invalid-backend',
      weights[bad],
      `backend ${bad + 1} has the weight ${quote(weights[bad])}`,
      'give each backend a whole weight from 0 to 100',
    );
  } else if (weights[0] !== undefined && sum !== MAX_WEIGHT) {
    report('invalid-backend', weights, `the weights of the backends add up to ${sum}`, 'make them add up to 100');
  }
  const usable = bad < 0 && sum > 0;
  return blend(
    intents.map((intent) => ({
      share: usable ? (intent.weight ?? 1) : 1,
      backends: resolveBackend(intent, find, report, usualPort),
    })),
  );
}

function resolveBackend(intent: BackendIntent, find: FindService, report: Report, usualPort?: number): Backend[] {
  if (intent.external) return externalBackend(intent, report);
  const { version, cluster } = intent;
  const name = `service ${quote(intent.service.name)}`;
  const refuse = (value: unknown, message: string, fix: string) => {
    report('invalid-backend', value, message, fix);
    return [];
  };
  const service = serviceOf(intent, find);
  if (!service) return refuse(intent.service, `${name} is not in this app`, 'define it here, or use a reference to it');

  const routable = service.ports.filter(({ protocol }) => layerOf(protocol));
  const split = routable.filter(({ role }) => role === 'split');
  const port =
    routable.find((candidate) => candidate.port === (intent.port ?? usualPort)) ??
    (intent.port === undefined && split.length === 1 ? split[0] : undefined);
  if (!port) {
    const message =
      intent.port === undefined
        ? `${name} has ${split.length} split ports`
        : `${name} has no TCP port ${quote(intent.port)}`;
    return refuse(
      intent.port,
      message,
      `set port to one of ${routable.map((known) => `${known.port} (${known.name})`).join(', ')}`,
    );
  }
  if (version === undefined && cluster === undefined) return backendsOf(service, port);

  const known = service.versions.map((candidate) => candidate.name);
  if (service.canary || (version !== undefined && !known.includes(version))) {
    return refuse(
      version ?? cluster,
      `${name} has no version ${quote(version ?? `in ${cluster}`)}`,
      known.length > 0
        ? `use one of ${known.map(quote).join(', ')}`
        : 'only a MeshService has versions and spans clusters',
    );
  }
  if (cluster !== undefined && !find(service)) {
    return refuse(
      cluster,
      `${name} belongs to another app, and only that app can divide it by cluster`,
      'define the route there',
    );
  }
  if (cluster !== undefined && !(cluster && isLabelValue(cluster))) {
    return refuse(cluster, `${quote(cluster)} cannot name a cluster`, "use the cluster's name in the mesh");
  }
  return [
    {
      service: { name: service.name, namespace: service.namespace },
      port: port.port,
      version,
      cluster,
      pinned: true,
      share: 1,
    },
  ];
}

/** One list from lists that each take a share. Its shares are whole and exact, and are percentages where those are. */
export function blend(parts: readonly { readonly share: number; readonly backends: readonly Backend[] }[]): Backend[] {
  if (parts.length === 1 && parts[0].backends.length === 1) return [{ ...parts[0].backends[0], share: 1 }];
  const total = (backends: readonly Backend[]) => backends.reduce((sum, { share }) => sum + share, 0) || 1;
  const common = parts.reduce(
    (multiple, { backends }) => (multiple / gcd(multiple, total(backends))) * total(backends),
    1,
  );
  const all = parts.flatMap(({ share, backends }) =>
    backends.map((backend) => ({ ...backend, share: (share * backend.share * common) / total(backends) })),
  );
  if (all.length === 1) return [{ ...all[0], share: 1 }];
  const sum = total(all);
  const divisor = all.reduce((found, { share }) => gcd(found, share), 0) || 1;
  const percentages = (100 * divisor) % sum === 0;
  return all.map((backend) => ({
    ...backend,
    share: percentages ? (backend.share * 100) / sum : backend.share / divisor,
  }));
}

function gcd(a: number, b: number): number {
  return b > 0 ? gcd(b, a % b) : a;
}

/** A service as a reference states it. */
function referenced({ service, reference }: ServiceTarget): Callee | undefined {
  return (
    reference && {
      ...service,
      ports: reference.ports.map(({ port, protocol, role, name = protocol }) => ({
        port,
        protocol,
        role,
        name,
        targetPort: port,
      })),
      versions: reference.versions.map((name) => ({ name, labels: {} })),
      canary: reference.strategy && canaryName(service.name),
      // Mistakes in the strategy are reported in the app that owns it.
      audience: reference.strategy && audienceOf(reference.strategy, () => undefined),
    }
  );
}

/** A host outside the cluster. */
function externalBackend({ service, port, external }: BackendIntent, report: Report): Backend[] {
  const host = service.name;
  if (/^[^.]+$|^[^.]+\.[^.]+\.svc(\.|$)/i.test(host)) {
    report(
      'invalid-backend',
      host,
      `${quote(host)} names a Service, not an external host`,
      "use the service's backend(), or a ServiceReference",
    );
  } else if (!/^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\.)+[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/i.test(host)) {
    report(
      'invalid-backend',
      host,
      `${quote(host)} is no DNS name`,
      'give the name alone, without scheme, port or wildcard',
    );
  } else if (port === undefined || !isWhole(port, 1, 65535)) {
    report('invalid-backend', port, `${quote(port)} is no port number`, 'use a whole number from 1 to 65535');
  } else {
    return [{ service, port, external, share: 1 }];
  }
  return [];
}
