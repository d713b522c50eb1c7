// What the constructs hand to the compiler: their props as plain, unchecked data, and the user's objects as manifests.
import { CheckSpec } from '../analysis/checks';
import { Manifest } from '../core/manifests';
import { GroupSpec } from '../release/api/group';
import { GuardrailsSpec } from '../release/api/guardrails';
import { AlertSpec, HookSpec } from '../release/api/hooks';
import { DeadlinePolicy } from '../release/api/spec';
import { Actions, PathMatch, RequestMatch } from '../routers/traffic/http';
import {
  Address,
  Backend,
  Caller,
  ConnectionPolicy,
  Labels,
  MeshConfig,
  PortRole,
  RequestPolicy,
  Row,
} from '../routers/traffic/model';
import { Protocol } from '../routers/traffic/protocols';
import { AttachedObjects } from './attachments/attached-objects';
import { StrategyIntent } from './strategy';

export interface AppIntent {
  readonly services: readonly ServiceIntent[];
  readonly workers?: readonly WorkerIntent[];
  readonly groups?: readonly GroupIntent[];
  readonly policies?: readonly PolicyIntent[];
  readonly routes?: readonly RouteIntent[];
  readonly adoptions?: readonly AdoptionIntent[];
}

/** A service of this app, or one that a `ServiceReference` describes. */
export interface ServiceTarget {
  readonly service: Address;
  /** What is known of a service that another app synthesizes. */
  readonly reference?: {
    readonly ports: readonly PortIntent[];
    readonly versions: readonly string[];
    /** Absent where it has no releases. */
    readonly strategy?: StrategyIntent;
  };
}

export interface BackendIntent extends ServiceTarget {
  readonly port?: number;
  readonly version?: string;
  readonly cluster?: string;
  readonly weight?: number;
  readonly external?: Backend['external'];
}

export interface PolicyIntent extends ServiceTarget {
  readonly owner: string;
  /** For the routes that it needs of its own. Set where the service is a reference. */
  readonly route?: { readonly name: string; readonly mesh: MeshConfig };
  readonly port?: number;
  readonly callers: readonly Caller[];
  readonly requestPolicy: RequestPolicy;
  readonly connectionPolicy: ConnectionPolicy;
  readonly shift?: readonly BackendIntent[];
}

export interface ServiceIntent extends Address {
  readonly owner: string;
  readonly mesh: MeshConfig;
  readonly workload: WorkloadIntent;
  readonly existingService?: ServiceManifest;
  readonly ports: readonly PortIntent[];
  readonly hosts: readonly string[];
  readonly gateways: readonly string[];
  readonly gatewayPort?: number;
  readonly requestPolicy: RequestPolicy;
  readonly connectionPolicy: ConnectionPolicy;
  readonly release?: ReleaseIntent;
  /** The user's objects that may be attached to a service under release. */
  readonly attached?: AttachedObjects;
  /** A generated Service as it will be written, with the user's metadata and patches. */
  readonly asWritten?: (service: ServiceManifest) => ServiceManifest;
  readonly podMonitor?: PodMonitorIntent;
}

export interface WorkerIntent extends Address {
  readonly owner: string;
  readonly deployment: DeploymentManifest;
  readonly release: ReleaseIntent;
  readonly podMonitor?: PodMonitorIntent;
}

export interface GroupIntent {
  readonly owner: string;
  readonly cluster?: string;
  readonly name: string;
  /** The paths of services and workers, in order. */
  readonly members: readonly { readonly owner: string; readonly cluster?: string }[];
  readonly inOrder: boolean;
  readonly lanes: boolean;
}

export interface PodMonitorIntent {
  readonly port?: number;
  readonly path?: string;
  readonly interval?: number;
  readonly labels?: Labels;
}

export interface WorkloadIntent {
  readonly deployment?: DeploymentManifest;
  readonly selector?: Labels;
  readonly versions: readonly VersionIntent[];
}

export interface VersionIntent {
  readonly name: string;
  readonly deployment?: DeploymentManifest;
  readonly labels?: Labels;
  readonly weight?: number;
}

export interface PortIntent {
  readonly port: number;
  readonly protocol: Protocol;
  readonly role: PortRole;
  readonly targetPort?: number | string;
  readonly name?: string;
}

export interface ReleaseIntent {
  readonly enabled: boolean;
  /** Which options the construct itself states. What cannot work is an error there, and is dropped from defaults. */
  readonly stated: { readonly strategy: boolean; readonly keepRejectedPod: boolean };
  readonly strategy: StrategyIntent;
  /** All of its checks. One that it has from defaults is dropped where it cannot measure. */
  readonly checks: readonly CheckSpec[];
  /** Those of them that the construct itself states. One of these that cannot measure is an error. */
  readonly ownChecks?: readonly CheckSpec[];
  readonly guardrails?: GuardrailsSpec;
  readonly hooks?: readonly HookSpec[];
  readonly alerts?: readonly AlertSpec[];
  readonly metricsSource?: string;
  readonly minRequests?: number;
  readonly evidenceDeadlineSeconds?: number;
  readonly onEvidenceDeadline?: DeadlinePolicy;
  readonly progressDeadlineSeconds?: number;
  readonly settleSeconds?: number;
  readonly withinMaxSurge?: boolean;
  readonly rollbackWindow?: number;
  readonly keepRejectedPodSeconds?: number;
  readonly skipAnalysis?: boolean;
  readonly suspend?: boolean;
  readonly admissionPolicy?: boolean;
  readonly controllerClass?: string;
  /** The compiler fills it in from the app's groups. */
  readonly group?: GroupSpec;
}

export interface ContainerPortManifest {
  readonly containerPort: number;
  readonly name?: string;
  readonly protocol?: string;
}

export interface ContainerManifest {
  readonly restartPolicy?: string;
  readonly ports?: readonly ContainerPortManifest[];
}

export type DeploymentManifest = Manifest<{
  readonly paused?: boolean;
  readonly progressDeadlineSeconds?: number;
  readonly selector?: { readonly matchLabels?: Labels };
  readonly template?: {
    readonly metadata?: { readonly labels?: Labels; readonly annotations?: Labels };
    readonly spec?: {
      readonly containers?: readonly ContainerManifest[];
      readonly initContainers?: readonly ContainerManifest[];
    };
  };
}>;

export interface ServicePortManifest {
  readonly port: number;
  readonly name?: string;
  readonly targetPort?: number | string;
  readonly protocol?: string;
  readonly appProtocol?: string;
}

export type ServiceManifest = Manifest<{
  readonly type?: string;
  readonly clusterIP?: string;
  readonly selector?: Labels;
  readonly ports?: readonly ServicePortManifest[];
}>;

export interface RouteIntent extends Address {
  readonly owner: string;
  readonly mesh: MeshConfig;
  readonly hosts: readonly string[];
  readonly gateways: readonly string[];
  /** The service whose own name it routes. */
  readonly target?: ServiceTarget;
  readonly order?: number;
  readonly rules: readonly RuleIntent[];
}

export interface AdoptionIntent {
  /** The default of its scope, which stands in for the meshes of other apps' services. */
  readonly mesh?: MeshConfig;
  readonly owner: string;
  readonly manifest: Manifest;
  readonly references: readonly BackendIntent[];
}

/** Lists hold alternatives, and an empty one would match nothing. */
export interface RuleIntent extends Pick<RequestMatch, 'headers' | 'cookies' | 'query'> {
  readonly layer: Row['layer'];
  readonly name?: string;
  readonly port?: number;
  readonly callers?: readonly Caller[];
  readonly paths?: readonly PathMatch[];
  readonly methods?: readonly string[];
  readonly sniHosts?: readonly string[];
  readonly backends: readonly BackendIntent[];
  readonly mirrors: readonly { readonly backend: BackendIntent; readonly percent: number }[];
  readonly policy: RequestPolicy;
  readonly actions: Actions;
}
