// Which ports a service has, and what they are named.
import { quote } from '../core/findings';
import { Port } from '../routers/traffic/model';
import { isDnsLabel } from '../routers/traffic/names';
import { isWhole, Report } from '../routers/traffic/problems';
import { protocolOfName, transportOf } from '../routers/traffic/protocols';
import { existingPorts, isExternal } from './existing-service';
import { PortIntent, ServiceIntent } from './intent';
import { DraftPort, inferRole, PodPort, protocolOfPodPort, reaches } from './pod-ports';

/**
 * A service's ports: those of its existing Service, then the listed ones, then one for each container port that none
 * reaches.
 */
export function resolvePorts(
  { ports: listed, existingService, release }: ServiceIntent,
  pods: readonly PodPort[],
  report: Report,
): Port[] {
  const valid = listed.filter((port, i) => isValid(port, listed.slice(0, i), report));
  const kept = existingService ? existingPorts(existingService, valid, pods, report) : [];
  const added = valid.filter((port) => !kept.some((other) => collide(port, other)));
  const ports = [...kept, ...added.map((port) => listedPort(port, pods, report))];

  for (const pod of pods) {
    if (ports.some(({ targetPort, protocol }) => reaches(targetPort, transportOf(protocol), pod))) continue;
    if (existingService && isExternal(existingService)) {
      report(
        'unexposed-port',
        pod.number,
        `${describe(pod)} is left off the Services, because the existing one is reachable from outside the cluster`,
        'list it in ports to expose it there',
      );
    } else {
      ports.push(...inferredPort(pod, ports, report));
    }
  }
  // A service with releases is told more, by nothing-to-split.
  if (ports.length === 0 && listed.length === 0 && !release) {
    report(
      'invalid-port',
      [],
      'the service has no port',
      'declare one on a container, or list one, as in ports: [MeshPort.http(80)]',
    );
  }
  return named(ports, report);
}

function isValid(port: PortIntent, earlier: readonly PortIntent[], report: Report): boolean {
  const numbers = typeof port.targetPort === 'number' ? [port.port, port.targetPort] : [port.port];
  const outOfRange = numbers.filter((number) => !isWhole(number, 1, 65535));
  for (const number of outOfRange) {
    report('invalid-port', number, `${quote(number)} is no port number`, 'use a whole number from 1 to 65535');
  }
  const repeated = earlier.some((other) => collide(port, other));
  if (repeated) report('invalid-port', port.port, `port ${port.port} is listed twice`, 'list each port once');
  return outOfRange.length === 0 && !repeated;
}

function listedPort(
  { port, protocol, role, targetPort = port, name }: PortIntent,
  pods: readonly PodPort[],
  report: Report,
): DraftPort {
  const pod = pods.find((candidate) => reaches(targetPort, transportOf(protocol), candidate));
  // Containers need not declare their ports. Where they do, a target that is not among them is a mistake.
  if (!pod && pods.length > 0) {
    report(
      'invalid-port',
      targetPort,
      `port ${port} leads to ${quote(targetPort)}, which the containers do not declare`,
      `declare it there, or set targetPort to one of ${pods.map(({ target }) => quote(target)).join(', ')}`,
    );
  }
  const fullName = name === undefined || protocolOfName(name) === protocol ? name : `${protocol}-${name}`;
  return { port, protocol, role, targetPort: pod?.target ?? targetPort, name: fullName };
}

function inferredPort(pod: PodPort, others: readonly DraftPort[], report: Report): DraftPort[] {
  const stated = protocolOfPodPort(pod);
  if (!stated) {
    report(
      'unknown-protocol',
      pod.name ?? pod.number,
      `${describe(pod)} does not state its protocol`,
      `list it in ports, as in MeshPort.http(${pod.number}) or MeshPort.tcp(${pod.number}), or name it "http", ` +
        '"grpc-api", "metrics" or the like',
    );
  }
  const protocol = stated ?? 'http';
  const ownName =
    protocolOfName(pod.name) === protocol && !others.some(({ name }) => name === pod.name) ? pod.name : undefined;
  const port = {
    port: pod.number,
    targetPort: pod.target,
    protocol,
    role: inferRole(protocol, pod.name),
    name: ownName,
  };
  if (others.some((other) => collide(port, other))) {
    report(
      'invalid-port',
      pod.number,
      `${describe(pod)} needs a Service port, but ${pod.number} already leads elsewhere`,
      `list it in ports under another number, with targetPort: ${pod.number}`,
    );
    return [];
  }
  return [port];
}

/** The first port of a protocol gets the bare name, so that adding a port renames none. */
function named(ports: readonly DraftPort[], report: Report): Port[] {
  const taken = new Set(ports.map(({ name }) => name));
  const seen = new Set<string>();
  return ports.map((port) => {
    const bare = port.role === 'metrics' ? `${port.protocol}-metrics` : port.protocol;
    const name = port.name ?? (taken.has(bare) ? `${bare}-${port.port}` : bare);
    if (!isDnsLabel(name)) {
      report(
        'invalid-port',
        name,
        `${quote(name)} cannot name a port`,
        'use at most 63 lower-case letters, digits and inner hyphens',
      );
    } else if (seen.has(name)) {
      report('invalid-port', name, `two ports are named ${quote(name)}`, 'give one of them another name');
    }
    taken.add(name);
    seen.add(name);
    return { ...port, name };
  });
}

function collide(a: Pick<Port, 'port' | 'protocol'>, b: Pick<Port, 'port' | 'protocol'>): boolean {
  return a.port === b.port && transportOf(a.protocol) === transportOf(b.protocol);
}

function describe({ number, name }: PodPort): string {
  return `container port ${number}${name ? ` (${quote(name)})` : ''}`;
}
