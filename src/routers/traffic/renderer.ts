// What the compiler asks of a router: to write the traffic model in its API.
import { Manifest } from '../../core/manifests';
import { LaneCaller, Route } from '../common/route';
import { Feature } from './features';
import { Address, Callee, MeshConfig, RouteTable, Service, Subset } from './model';
import { Report } from './problems';
import { Protocol } from './protocols';

/** What tells one of a construct's objects from the others. */
export interface ObjectId {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  /** Set where it is not the construct's. */
  readonly namespace?: string;
}

/** The ports of a Service whose callers in the mesh a route takes. */
export interface PortClaim {
  readonly service: Address;
  /** A port's number or name. Unset means all. */
  readonly port?: number | string;
  readonly httpOnly?: boolean;
}

/** A user's own route with the pairs written in. */
export interface Adoption {
  readonly manifest: Manifest;
  readonly route: Route;
  /** The Services whose own names it routes inside the mesh. */
  readonly claimed: readonly PortClaim[];
  /** The services that it sends traffic to. */
  readonly reached: readonly Address[];
  /** Those of them that have a pair. */
  readonly paired: readonly Callee[];
  /** Those that have one in an HTTP rule. */
  readonly pairedForHttp: readonly Callee[];
}

export type FindService = (address: Address) => Service | undefined;

export type FindCallee = (address: Address) => Callee | undefined;

/** The members that have lanes to a canary Service, given as `namespace/name`. */
export type FindCallers = (service: string) => readonly LaneCaller[];

export interface RenderContext {
  readonly find: FindService;
  readonly report: Report;
}

/** One version of a mesh's API, or one implementation of it. */
export interface Dialect {
  /** As errors and the manual's matrix show it. */
  readonly name: string;
  /** What `MeshConfig.version` calls it, where the API has several. */
  readonly version?: string;
  /** What `MeshConfig.implementation` calls it, where the API has several. */
  readonly implementation?: string;
  /** What it can express. The rest stops the synth. */
  readonly features: readonly Feature[];
  /** Where it is a mesh without a gateway of its own: the dialect of the routes for hosts. */
  readonly atGateways?: Dialect;
  /** Adds what the implementation needs to a route that holds a pair, be it generated or adopted. */
  amendStepped?(route: Manifest, report: Report): Manifest;
}

/** The names under which a construct may come to need objects. */
export interface ExpectedNames {
  readonly service?: string;
  readonly canary?: string;
  readonly tables: readonly string[];
}

/** Writes the traffic model in one mesh's API. */
export interface Renderer {
  /** The first is the default. */
  readonly dialects: readonly Dialect[];
  appProtocol(protocol: Protocol): string | undefined;
  /** The objects that a construct may come to need. They exist from its construction, so that users can patch them. */
  expectedObjects(names: ExpectedNames, mesh: MeshConfig): ObjectId[];
  renderService(service: Service, subsets: readonly Subset[]): Manifest[];
  /**
   * Gets only tables that keep to the dialect's features. It reports what depends on values or on their combination,
   * such as a limit of the API.
   */
  renderTable(table: RouteTable, context: RenderContext): Manifest[];
}

export function dialectOf<D extends Dialect>({ dialects }: { readonly dialects: readonly D[] }, mesh: MeshConfig): D {
  const isMeant = ({ version, implementation }: D) =>
    version === mesh.version && implementation === mesh.implementation;
  return dialects.find(isMeant) ?? dialects[0];
}
