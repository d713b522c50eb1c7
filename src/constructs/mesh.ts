import { CLUSTER_DOMAIN } from '../core/hosts';
import { MeshConfig } from '../routers/traffic/model';

/**
 * Whose metrics the built-in checks read. That depends on the proxies that run, not on the API in which routes are
 * written.
 */
export enum MeshMetrics {
  /** Those of Istio's sidecars and gateways. */
  ISTIO_SIDECAR = 'IstioSidecar',
  /** Those of the waypoints of Istio's ambient mode. */
  ISTIO_WAYPOINT = 'IstioWaypoint',
  /** Those of Linkerd's proxies. */
  LINKERD = 'Linkerd',
  /** Those of Traefik, for routes of Gateway API. */
  TRAEFIK = 'Traefik',
  /** Those of Envoy Gateway's proxies. */
  ENVOY_GATEWAY = 'EnvoyGateway',
  /** The app's own HTTP and RPC server histograms, by pod. They work behind any proxy, and with none. */
  OPEN_TELEMETRY = 'OpenTelemetry',
}

/** What reads Gateway API's routes. Each has its own features, and what it lacks stops the synth. */
export enum GatewayImplementation {
  /** Istio, for routes on Services and on Gateways. It has every feature of the API. */
  ISTIO = 'Istio',
  /** Linkerd, for routes on Services. It has no gateway, so a Gateway is taken to be of an unknown implementation. */
  LINKERD = 'Linkerd',
  /** Traefik, for routes on Gateways. */
  TRAEFIK = 'Traefik',
  /** Envoy Gateway, for routes on Gateways. */
  ENVOY_GATEWAY = 'EnvoyGateway',
}

/** A version of SMI's `TrafficSplit`. */
export enum SmiVersion {
  /** Weights only. This is the one that Linkerd serves. */
  V1ALPHA2 = 'v1alpha2',
  /** Adds matches, by `HTTPRouteGroup` v1alpha3. */
  V1ALPHA3 = 'v1alpha3',
  /** The same, by `HTTPRouteGroup` v1alpha4. */
  V1ALPHA4 = 'v1alpha4',
}

/** Options for `Mesh.istio`. */
export interface IstioOptions {
  /**
   * The DNS suffix of the cluster's Services.
   *
   * @default "cluster.local"
   */
  readonly clusterDomain?: string;

  /**
   * Whose metrics the built-in checks read.
   *
   * @default MeshMetrics.ISTIO_SIDECAR
   */
  readonly metrics?: MeshMetrics;
}

/** Options for `Mesh.smi`. */
export interface SmiOptions {
  /**
   * The version that the mesh serves.
   *
   * @default SmiVersion.V1ALPHA2
   */
  readonly version?: SmiVersion;

  /**
   * Whose metrics the built-in checks read.
   *
   * @default MeshMetrics.LINKERD
   */
  readonly metrics?: MeshMetrics;
}

/** Options for `Mesh.gatewayApi`. */
export interface GatewayApiOptions {
  /**
   * What reads the routes.
   *
   * @default - Linkerd, Traefik or Envoy Gateway, if `metrics` are theirs; otherwise none is assumed
   */
  readonly implementation?: GatewayImplementation;

  /**
   * Whose metrics the built-in checks read.
   *
   * @default - those of `implementation`, or else MeshMetrics.ISTIO_SIDECAR
   */
  readonly metrics?: MeshMetrics;
}

/** Options for `Mesh.none`. */
export interface NoMeshOptions {
  /**
   * Whose metrics the built-in checks read. Without proxies, that can only be `MeshMetrics.OPEN_TELEMETRY`.
   *
   * @default - none, so no check on requests applies
   */
  readonly metrics?: MeshMetrics;
}

/** The mesh API in which routes and policies are written. What it cannot express stops the synth. */
export class Mesh {
  /**
   * Istio's VirtualService and DestinationRule, at `networking.istio.io/v1` (Istio 1.22 and later).
   *
   * @param options How the mesh is installed.
   */
  public static istio(options: IstioOptions = {}): Mesh {
    const { clusterDomain = CLUSTER_DOMAIN, metrics = MeshMetrics.ISTIO_SIDECAR } = options;
    return new Mesh({ kind: 'istio', clusterDomain, ...telemetryOf(metrics, MeshMetrics.ISTIO_SIDECAR) });
  }

  /**
   * The Service Mesh Interface's TrafficSplit and, from v1alpha3, HTTPRouteGroup.
   *
   * @param options How the mesh is installed.
   */
  public static smi(options: SmiOptions = {}): Mesh {
    const { version = SmiVersion.V1ALPHA2, metrics = MeshMetrics.LINKERD } = options;
    return new Mesh({
      kind: 'smi',
      clusterDomain: CLUSTER_DOMAIN,
      version: known('SmiVersion', SmiVersion, version),
      ...telemetryOf(metrics, MeshMetrics.LINKERD),
    });
  }

  /**
   * Gateway API's HTTPRoute and GRPCRoute, at `gateway.networking.k8s.io/v1`, on Services and on Gateways.
   *
   * @param options How the mesh is installed.
   */
  public static gatewayApi(options: GatewayApiOptions = {}): Mesh {
    const implementation = options.implementation ?? namesake(GatewayImplementation, options.metrics);
    const proxies = namesake(MeshMetrics, implementation) ?? MeshMetrics.ISTIO_SIDECAR;
    return new Mesh({
      kind: 'gateway-api',
      implementation: implementation && known('GatewayImplementation', GatewayImplementation, implementation),
      clusterDomain: CLUSTER_DOMAIN,
      ...telemetryOf(options.metrics ?? proxies, proxies),
    });
  }

  /**
   * No mesh, and so no routes or policies. A release is blue/green, and moves the Service's selector. With a strategy
   * that has weights, each is the canary's share of the pods behind the Service.
   *
   * @param options Whether the built-in checks read the app's own series.
   */
  public static none(options: NoMeshOptions = {}): Mesh {
    const { metrics } = options;
    if (metrics !== undefined && metrics !== MeshMetrics.OPEN_TELEMETRY) {
      throw new Error(`Mesh.none() has no proxy to report ${JSON.stringify(metrics)}; use MeshMetrics.OPEN_TELEMETRY`);
    }
    return new Mesh({ kind: 'none', clusterDomain: CLUSTER_DOMAIN, ...(metrics && { ownSeries: true }) });
  }

  /** @internal */
  public readonly _config: MeshConfig;

  private constructor(config: MeshConfig) {
    this._config = config;
  }
}

/** The app's own series do not say which proxies run, so those are taken to be the usual ones. */
function telemetryOf(metrics: MeshMetrics, usual: MeshMetrics): Pick<MeshConfig, 'telemetry' | 'ownSeries'> {
  if (metrics === MeshMetrics.OPEN_TELEMETRY) return { telemetry: usual, ownSeries: true };
  return { telemetry: known('MeshMetrics', MeshMetrics, metrics) };
}

/** An implementation and its own metrics have the same value in their two enums. */
function namesake<T extends string>(members: Record<string, T>, value: string | undefined): T | undefined {
  return Object.values(members).find((member) => member === value);
}

function known<T extends string>(name: string, members: Record<string, T>, value: T): T {
  if (Object.values(members).includes(value)) return value;
  throw new Error(
    `${JSON.stringify(value)} is no ${name}; use one of ${Object.keys(members)
      .map((key) => `${name}.${key}`)
      .join(', ')}`,
  );
}
