// The ports that containers declare, and what their names say about protocol and role.
import { Port, PortRole } from '../routers/traffic/model';
import { layerOf, Protocol, protocolOfName, protocolOfTransport } from '../routers/traffic/protocols';
import { ContainerPortManifest, DeploymentManifest } from './intent';

export interface PodPort {
  readonly number: number;
  readonly name?: string;
  readonly transport: string;
  /** How a Service best names it. By name, a revision can move the port while the stable pods keep theirs. */
  readonly target: number | string;
}

/** The ports that the containers of some Deployments declare. */
export function podPortsOf(deployments: readonly DeploymentManifest[]): PodPort[] {
  const pods = deployments.map(({ spec }) => {
    const { containers = [], initContainers = [] } = spec?.template?.spec ?? {};
    const sidecars = initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always');
    return [...containers, ...sidecars].flatMap(({ ports }) => ports ?? []);
  });
  const declared = pods.flat();
  // Where one version names a port and another does not, the name speaks for both.
  const named = declared.filter((port) => port.name || !declared.some((other) => other.name && samePort(port, other)));
  return named.map(({ containerPort: number, name, protocol: transport = 'TCP' }) => {
    // Containers of one pod may reuse a name, and it then leads to the first of them.
    const leadsHere = pods.some((ports) => ports.find((port) => port.name === name)?.containerPort === number);
    const everywhere = pods.every((ports) => ports.some((port) => port.name === name));
    return { number, name, transport, target: name && leadsHere && everywhere ? name : number };
  });
}

function samePort(a: ContainerPortManifest, b: ContainerPortManifest): boolean {
  return a.containerPort === b.containerPort && (a.protocol ?? 'TCP') === (b.protocol ?? 'TCP');
}

export function reaches(target: number | string, transport: string, pod: PodPort): boolean {
  return pod.transport === transport && (target === pod.number || target === pod.target);
}

export function protocolOfPodPort({ name, transport }: PodPort): Protocol | undefined {
  return protocolOfTransport(transport) ?? protocolOfName(name) ?? (name === 'metrics' ? 'http' : undefined);
}

/** The role of a port that no `MeshPort` describes. */
export function inferRole(protocol: Protocol, ...names: (string | undefined)[]): PortRole {
  if (!layerOf(protocol)) return 'unsplit';
  return names.some((name) => name?.split('-').includes('metrics')) ? 'metrics' : 'split';
}

/** A service's port that may still lack its name. */
export type DraftPort = Omit<Port, 'name'> & { readonly name?: string };
