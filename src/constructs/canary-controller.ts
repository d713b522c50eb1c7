import { ApiObject, type ApiObjectMetadata, Chart, type Duration, Lazy, Names } from 'cdk8s';
import { k8s } from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { fingerprint } from '../core/fingerprint';
import { CRD_NAME, CRD_SPEC } from '../release/api/crd';
import { addAdmissionPolicy } from './controller/admission-policy';
import { BUNDLE_FILE, readBundle } from './controller/bundle';
import { addDisruptionBudget, controllerPod, leaseSeconds, replicated } from './controller/deployment';
import { identityAnnotations, identityPodLabels } from './controller/identity';
import { isAmbient, podMetadata } from './controller/istio';
import { outboundProblems } from './controller/outbound';
import { electionPermissions, permissions, routeKindsFor } from './controller/permissions';
import { podProblems } from './controller/pod-problems';
import { problemWith } from './controller/problems';
import type { ControllerPodOptions } from './controller-pod';
import type { Credential } from './credential';
import type { Mesh } from './mesh';
import type { MetricsSource } from './metrics-source';
import { supportHelm } from './synthesis/helm-chart';
import { clusterScoped } from './synthesis/tree';

/** How much the controller logs. */
export enum LogLevel {
  /** Also every change of status and every write. */
  DEBUG = 'debug',
  /** The story of each release. */
  INFO = 'info',
  /** Only rollbacks, holds and errors. */
  WARNING = 'warn',
}

/** A version of `admissionregistration.k8s.io` that has MutatingAdmissionPolicy. */
export enum AdmissionPolicyVersion {
  /** Kubernetes 1.36 and later. */
  V1 = 'v1',
  /** Kubernetes 1.34 and 1.35, behind a feature gate. */
  V1BETA1 = 'v1beta1',
}

/** Properties for `CanaryController`. */
export interface CanaryControllerProps extends ControllerPodOptions {
  /**
   * The address of the Prometheus that scrapes the mesh's proxies, such as `http://prometheus.monitoring:9090`.
   *
   * @default - checks cannot measure, so only releases without checks are promoted
   */
  readonly prometheusUrl?: string;

  /**
   * Headers for every query to Prometheus, such as the tenant's `X-Scope-OrgID`. They stand in the manifest,
   * so use `credentials` for a token.
   *
   * @default - no further header is sent
   */
  readonly prometheusHeaders?: Record<string, string>;

  /**
   * Further servers and accounts from which checks read metrics.
   *
   * @default - only `prometheusUrl`
   */
  readonly metricsSources?: MetricsSource[];

  /**
   * Tokens, passwords, cloud identities, certificates and secret URLs for Prometheus, hooks, alerts and `Check.json`.
   *
   * @default - calls are anonymous and trust the public authorities
   */
  readonly credentials?: Credential[];

  /**
   * The URL prefixes that a release's hooks, alerts and `Check.json` may call. An empty list allows none.
   * `prometheusUrl` and secret URLs need no entry. A URL on the list may lead to any address, local ones too.
   *
   * @default - a release may name any http or https URL that does not lead to a loopback or link-local address
   */
  readonly allowedUrls?: string[];

  /**
   * The name, namespace, labels and annotations of the controller's Deployment. Its other objects follow the name and
   * namespace.
   *
   * @default - a generated name in the chart's namespace; if the chart has none, in a new namespace `cdk8s-mesh-system`
   */
  readonly metadata?: ApiObjectMetadata;

  /**
   * The namespaces whose releases and routes the controller acts on. It then gets a Role in each, and no ClusterRole.
   *
   * @default - the whole cluster
   */
  readonly namespaces?: string[];

  /**
   * Lets several controllers share a cluster. This one takes only the releases of services with the same
   * `controllerClass`.
   *
   * @default - it takes the releases that have no class
   */
  readonly controllerClass?: string;

  /**
   * Whether to synthesize the `CanaryRelease` CRD. Where controllers share a cluster, exactly one must.
   *
   * @default - true, unless `controllerClass` is set
   */
  readonly installCrd?: boolean;

  /**
   * How many pods run. One leads, and the others stand by. Two or more get a disruption budget.
   *
   * @default 2
   */
  readonly replicas?: number;

  /**
   * How long a standby waits for a leader that has gone silent, in whole seconds from 2 to 3,600. The leader renews its
   * Lease five times in that time, and stops acting after two thirds of it without a renewal.
   *
   * @default Duration.seconds(15)
   */
  readonly leaseDuration?: Duration;

  /**
   * How many releases may be in progress at once. The others wait in the order in which they came, and start no pod.
   *
   * @default - every release starts at once
   */
  readonly maxConcurrentReleases?: number;

  /**
   * Whether to install the admission policy that pauses a Deployment only when its template changes. The controller may
   * then patch Deployments, to resume them. The cluster must serve MutatingAdmissionPolicy.
   *
   * @default false
   */
  readonly admissionPolicy?: boolean;

  /**
   * The API version in which that policy is written.
   *
   * @default AdmissionPolicyVersion.V1
   */
  readonly admissionPolicyVersion?: AdmissionPolicyVersion;

  /**
   * The meshes whose routes the controller steps. It has permissions for no others. Their CRDs may be installed later.
   *
   * @default - those that this app's canary services, their routes and `MeshDefaults` use, or else `Mesh.istio()`
   */
  readonly meshes?: Mesh[];

  /**
   * Whether it may read, create and delete ConfigMaps, which services with `releaseConfigMaps` need.
   *
   * @default false
   */
  readonly releaseConfigMaps?: boolean;

  /**
   * Whether it may watch, patch and delete pods, which services with `keepRejectedPod` need.
   *
   * @default false
   */
  readonly keepRejectedPods?: boolean;

  /**
   * Whether it may make Jobs from the CronJobs that allow it, which `Check.job` and the hooks that run a Job need.
   *
   * @default false
   */
  readonly runJobs?: boolean;

  /**
   * How much the controller logs.
   *
   * @default LogLevel.INFO
   */
  readonly logLevel?: LogLevel;
}

const DEFAULT_NAMESPACE = 'cdk8s-mesh-system';
const RBAC = 'rbac.authorization.k8s.io';

/**
 * The controller that steps, judges, promotes and rolls back every `CanaryService` and `CanaryWorker`, with the
 * `CanaryRelease` CRD.
 *
 * Put it in a chart of its own and apply that first: the API server refuses a `CanaryRelease` until it knows the CRD.
 */
export class CanaryController extends Construct {
  /** The name of the controller's Deployment and service account. */
  public readonly name: string;

  /** The namespace that the controller runs in. */
  public readonly namespace: string;

  /** The labels that select its pods. They serve metrics at `/metrics` on the port `http`, 8080. */
  public readonly podLabels: Record<string, string>;

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The controller's settings.
   */
  public constructor(scope: Construct, id: string, props: CanaryControllerProps = {}) {
    super(scope, id);
    supportHelm(this);
    const { prometheusUrl, prometheusHeaders, allowedUrls, logLevel = LogLevel.INFO } = props;
    const { controllerClass, maxConcurrentReleases, releaseConfigMaps, admissionPolicy, replicas = 2 } = props;
    const metricsSources = props.metricsSources?.map(({ _spec }) => _spec);
    const credentials = [
      ...(props.credentials?.map(({ _spec }) => _spec) ?? []),
      ...(props.metricsSources?.flatMap(({ _credentials }) => _credentials) ?? []),
    ];
    const outbound = { prometheusUrl, prometheusHeaders, metricsSources, credentials, allowedUrls };
    const podLabels = { ...identityPodLabels(credentials), ...props.podLabels };
    const podOptions = {
      ...props,
      podLabels,
      istioCertificate: props.istioCertificate ?? !isAmbient(this, props.meshes),
    };
    const problem = problemWith(props) ?? [...podProblems(podOptions), ...outboundProblems(outbound)].join('; ');
    if (problem) throw new Error(`[${this.node.path}] ${problem}`);

    const givenNamespace = props.metadata?.namespace ?? Chart.of(this).namespace;
    const namespace = (this.namespace = givenNamespace ?? DEFAULT_NAMESPACE);
    const namespaces = [...new Set(props.namespaces)];

    if (!givenNamespace) new k8s.KubeNamespace(this, 'Namespace', { metadata: { name: namespace } });
    const crd = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: CRD_NAME },
      spec: CRD_SPEC,
    };
    if (props.installCrd ?? controllerClass === undefined) clusterScoped(new ApiObject(this, 'Crd', crd));
    // With this id, the name that the chart generates for it is that of the construct.
    const given = props.metadata?.name ? { name: props.metadata.name } : {};
    const annotations = { ...identityAnnotations(credentials), ...props.serviceAccountAnnotations };
    const account = new k8s.KubeServiceAccount(this, 'Default', { metadata: { ...given, namespace, annotations } });
    const name = (this.name = account.name);
    const { keepRejectedPods, runJobs } = props;
    const optIns = { releaseConfigMaps, keepRejectedPods, runJobs, admissionPolicy };
    const capabilities = () => ({ routeKinds: routeKindsFor(this, props.meshes), ...optIns });
    this.grant(namespaces, Lazy.any({ produce: () => permissions(capabilities()) }));
    if (admissionPolicy) addAdmissionPolicy(this, { namespaces, version: props.admissionPolicyVersion });

    const labels = (this.podLabels = {
      'app.kubernetes.io/name': 'cdk8s-mesh',
      'app.kubernetes.io/instance': Names.toLabelValue(this),
    });
    const lease = { namespace, name, durationSeconds: leaseSeconds(props.leaseDuration) };
    const pod = controllerPod(podOptions, {
      bundleConfigMap: props.image ? undefined : this.shipBundle(),
      serviceAccount: name,
      credentials,
      settings: () => ({
        ...outbound,
        namespaces,
        ...capabilities(),
        controllerClass,
        maxConcurrentReleases,
        lease,
        logLevel,
      }),
    });
    this.node.defaultChild = new k8s.KubeDeployment(this, 'Deployment', {
      metadata: { ...props.metadata, name, namespace },
      spec: replicated(replicas, labels, { metadata: podMetadata(podOptions), spec: pod }),
    });
    if (replicas > 1) addDisruptionBudget(this, { name, namespace }, labels);
  }

  private grant(namespaces: string[], rules: k8s.PolicyRule[]): void {
    // Controllers in two namespaces may share a name, and their roles must not.
    const name = `${this.namespace}:${this.name}`;
    const subjects = [{ kind: 'ServiceAccount', name: this.name, namespace: this.namespace }];
    if (namespaces.length === 0) {
      const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name };
      clusterScoped(new k8s.KubeClusterRole(this, 'ClusterRole', { metadata: { name }, rules }));
      clusterScoped(
        new k8s.KubeClusterRoleBinding(this, 'ClusterRoleBinding', { metadata: { name }, roleRef, subjects }),
      );
    }
    const addRole = (id: string, metadata: { name: string; namespace: string }, granted: k8s.PolicyRule[]) => {
      new k8s.KubeRole(this, `Role-${id}`, { metadata, rules: granted });
      new k8s.KubeRoleBinding(this, `RoleBinding-${id}`, {
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'Role', name: metadata.name },
        subjects,
      });
    };
    for (const namespace of namespaces) addRole(namespace, { name, namespace }, rules);
    addRole('Election', { name: `${name}:election`, namespace: this.namespace }, electionPermissions(this.name));
  }

  /** The content is in the name, so a new version of the library restarts the controller. */
  private shipBundle(): string {
    const bundle = readBundle();
    const metadata = { name: `${this.name}-${fingerprint(bundle)}`, namespace: this.namespace };
    return new k8s.KubeConfigMap(this, 'Bundle', { metadata, immutable: true, binaryData: { [BUNDLE_FILE]: bundle } })
      .name;
  }
}
