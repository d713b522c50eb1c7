// Which of a pod's ports a Service's port leads to, in the revision that serves and in the one that is asked for.
import type { ServicePort } from '../observed';
import { parseTemplate } from '../template';

export interface ContainerPort {
  readonly containerPort: number;
  readonly name?: string;
  readonly protocol?: string;
}

export interface PodPorts {
  readonly serving: readonly ContainerPort[];
  /** Unset while the Deployment asks for the revision that serves. */
  readonly asked?: readonly ContainerPort[];
}

type Containers = readonly { readonly ports?: readonly ContainerPort[] }[];

export function containerPorts(template: string): ContainerPort[] {
  const spec = parseTemplate(template).spec as { containers?: Containers; initContainers?: Containers } | undefined;
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].flatMap(({ ports = [] }) => ports);
}

export function samePort(a: ServicePort, b: ServicePort): boolean {
  return a.port === b.port && a.protocol === b.protocol;
}

/** Pods may listen on a port that they do not declare, so finding none proves nothing. */
export function targetIn(
  pod: readonly ContainerPort[],
  { targetPort, protocol }: ServicePort,
): ContainerPort | undefined {
  return pod.find(
    ({ containerPort, name, protocol: transport = 'TCP' }) =>
      transport === protocol && (containerPort === targetPort || name === targetPort),
  );
}

/** The port of `to` that a port of `from` has become, or once was. */
export function counterpart(
  port: ContainerPort,
  from: readonly ContainerPort[],
  to: readonly ContainerPort[],
): ContainerPort | undefined {
  return (
    to.find(({ name }) => name !== undefined && name === port.name) ??
    to.find(({ containerPort }) => containerPort === port.containerPort) ??
    (from.length === 1 && to.length === 1 ? to[0] : undefined)
  );
}

/** What a port was before the Service changed: one with its name, or its number, or else the only one that has gone. */
export function predecessor(
  port: ServicePort,
  now: readonly ServicePort[],
  before: readonly ServicePort[],
): ServicePort | undefined {
  const akin = (a: ServicePort, b: ServicePort) => a.name === b.name || samePort(a, b);
  const gone = before.filter((old) => !now.some((each) => akin(old, each)));
  const added = now.filter((each) => !before.some((old) => akin(each, old)));
  const found =
    before.find(({ name }) => name === port.name) ??
    before.find((old) => samePort(old, port)) ??
    (gone.length === 1 && added.length === 1 ? gone[0] : undefined);
  return found?.protocol === port.protocol ? found : undefined;
}

/** A port as it must be to reach the pods that serve. `before` is what it was when it did, if that is known. */
export function portFor(port: ServicePort, before: ServicePort | undefined, pods: PodPorts): ServicePort {
  const targetPort = targetFor(port, before, pods);
  const spoken = before && spokenOn(before);
  // With the same pods, a changed protocol is a correction.
  const changed = pods.asked && spoken !== undefined && spoken !== spokenOn(port);
  return { ...port, targetPort, appProtocol: changed ? spoken : port.appProtocol };
}

function targetFor(
  port: ServicePort,
  before: ServicePort | undefined,
  { serving, asked }: PodPorts,
): ServicePort['targetPort'] {
  const reached = targetIn(serving, port);
  const meant = asked && targetIn(asked, port);
  // Two revisions may use one number for different things.
  if (reached && (!meant || meant.name === reached.name)) return port.targetPort;
  if (!before) return (meant && counterpart(meant, asked, serving)?.containerPort) ?? port.targetPort;
  const formerly = targetIn(serving, before);
  if (formerly) return formerly === reached ? port.targetPort : before.targetPort;
  return asked ? before.targetPort : port.targetPort;
}

/** The protocol that a mesh takes a port for, where the port states one. */
function spokenOn({ appProtocol, name = '' }: ServicePort): string | undefined {
  return appProtocol ?? /^(grpc-web|grpc|http2|https?|tcp|tls)(?=-|$)/.exec(name)?.[0];
}
