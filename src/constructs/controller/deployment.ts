// The controller's pod, and the Deployment and the disruption budget that keep it available.
import { Duration, Lazy } from 'cdk8s';
import { k8s } from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import {
  type ControllerSettings,
  CREDENTIALS_FOLDER,
  type CredentialSpec,
  SETTINGS_VARIABLE,
} from '../../release/api/settings';
import { BUNDLE_COMMAND, BUNDLE_FOLDER } from './bundle';
import { secretSources } from './outbound';

export interface PodOptions {
  readonly image: string;
  /** Absent where the image holds the controller. */
  readonly bundleConfigMap?: string;
  readonly serviceAccount: string;
  readonly credentials: readonly CredentialSpec[];
  /** Called at synth, when the whole app is known. */
  readonly settings: () => Omit<ControllerSettings, 'port'>;
  readonly memoryMebibytes: number;
}

/** The `node` user of the stock image. */
const USER = 1000;
const PORT = 8080;
/** What the process takes besides its heap: Node's own code, buffers and stacks. */
const OVERHEAD_MEBIBYTES = 80;

/** A pod that passes the `restricted` Pod Security level. */
export function controllerPod(options: PodOptions): k8s.PodSpec {
  const { image, bundleConfigMap, serviceAccount, credentials, settings, memoryMebibytes } = options;
  const probe = (path: string) => ({ httpGet: { path, port: k8s.IntOrString.fromString('http') }, timeoutSeconds: 5 });
  const projected = { sources: secretSources(credentials) };
  const mounted = [
    ...(bundleConfigMap
      ? [{ mountPath: BUNDLE_FOLDER, volume: { name: 'bundle', configMap: { name: bundleConfigMap } } }]
      : []),
    ...(credentials.length > 0 ? [{ mountPath: CREDENTIALS_FOLDER, volume: { name: 'credentials', projected } }] : []),
  ];
  const mounts = mounted.map(({ mountPath, volume }) => ({ name: volume.name, mountPath, readOnly: true }));
  return {
    serviceAccountName: serviceAccount,
    automountServiceAccountToken: true,
    // Service links would put thousands of variables into the environment of a large namespace.
    enableServiceLinks: false,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      {
        name: 'controller',
        image,
        command: bundleConfigMap ? BUNDLE_COMMAND : undefined,
        volumeMounts: mounted.length > 0 ? mounts : undefined,
        env: [
          { name: SETTINGS_VARIABLE, value: Lazy.any({ produce: () => asVariable({ ...settings(), port: PORT }) }) },
          { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
          { name: 'NODE_OPTIONS', value: nodeOptions(memoryMebibytes) },
          { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
        ],
        ports: [{ name: 'http', containerPort: PORT }],
        readinessProbe: { ...probe('/readyz'), periodSeconds: 2 },
        livenessProbe: { ...probe('/healthz'), periodSeconds: 10 },
        resources: {
          requests: {
            cpu: k8s.Quantity.fromString('50m'),
            memory: k8s.Quantity.fromString(`${Math.min(128, memoryMebibytes)}Mi`),
          },
          limits: { memory: k8s.Quantity.fromString(`${memoryMebibytes}Mi`) },
        },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
      },
    ],
    volumes: mounted.length > 0 ? mounted.map(({ volume }) => volume) : undefined,
  };
}

/**
 * Node's defaults are for a whole machine, and let garbage grow to several times what the controller keeps. These size
 * the heap to the container, and give the garbage collector one helper thread in place of four.
 */
function nodeOptions(memoryMebibytes: number): string {
  const heap = Math.floor(Math.max(memoryMebibytes - OVERHEAD_MEBIBYTES, memoryMebibytes / 2));
  return `--max-old-space-size=${heap} --max-semi-space-size=2 --v8-pool-size=1`;
}

/** Kubernetes would expand `$(NAME)` in a value. */
function asVariable(settings: ControllerSettings): string {
  return JSON.stringify(settings).replaceAll('$', '\\u0024');
}

const DEFAULT_LEASE_SECONDS = 15;

export const leaseSeconds = (duration?: Duration): number =>
  duration?.toSeconds({ integral: false }) ?? DEFAULT_LEASE_SECONDS;

/**
 * The Deployment's spec. An update starts a standby before it stops a pod, and a cluster of one node still runs every
 * replica.
 */
export function replicated(replicas: number, labels: Record<string, string>, pod: k8s.PodSpec): k8s.DeploymentSpec {
  const selector = { matchLabels: labels };
  const topologySpreadConstraints = [
    { topologyKey: 'kubernetes.io/hostname', maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway', labelSelector: selector },
  ];
  const rollingUpdate = { maxSurge: k8s.IntOrString.fromNumber(1), maxUnavailable: k8s.IntOrString.fromNumber(0) };
  return {
    replicas,
    strategy: { type: 'RollingUpdate', rollingUpdate },
    selector,
    template: { metadata: { labels }, spec: { ...pod, topologySpreadConstraints } },
  };
}

export function addDisruptionBudget(
  scope: Construct,
  metadata: k8s.ObjectMeta,
  matchLabels: Record<string, string>,
): void {
  const spec = { maxUnavailable: k8s.IntOrString.fromNumber(1), selector: { matchLabels } };
  new k8s.KubePodDisruptionBudget(scope, 'DisruptionBudget', { metadata, spec });
}
