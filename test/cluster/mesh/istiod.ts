import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fetchJson, fetchText } from '../host/http';
import type { Workspace } from '../host/workspace';
import type { ControlPlane } from '../kubernetes/control-plane';
import type { KubernetesObject } from '../kubernetes/types';
import { ACCESS_LOG, ACCESS_LOG_FORMAT } from '../metrics/access-log';
import { tools } from '../tools/catalog';

export const XDS_PORT = 15010;
const HTTP_ADDRESS = '127.0.0.1:15080';

export interface MeshOptions {
  /**
   * Holds changes back from the proxies until 1.5 s pass without another, or for about 4 s in all. At full speed a
   * change takes a tenth of a second, which hides mistakes of order.
   * @default true
   */
  readonly slowIstiod?: boolean;
  /**
   * Installs Gateway API's CRDs.
   * @default false
   */
  readonly gatewayApi?: boolean;
}

const MESH_CONFIG = {
  // Upstream Envoy cannot fetch Istio's certificates.
  enableAutoMtls: false,
  // Istio's default retries would hide a lost request.
  defaultHttpRetryPolicy: { attempts: 0 },
  accessLogFile: ACCESS_LOG,
  accessLogFormat: ACCESS_LOG_FORMAT,
};

const ENV = {
  POD_NAMESPACE: 'istio-system',
  // Filters that only Istio's own build of Envoy has.
  PILOT_ENABLE_METADATA_EXCHANGE: 'false',
  PILOT_ENABLE_ALPN_FILTER: 'false',
  // Parts that need istiod to be a pod.
  VALIDATION_WEBHOOK_CONFIG_NAME: '',
  INJECT_ENABLED: 'false',
  ENABLE_LEADER_ELECTION: 'false',
  PILOT_ENABLE_GATEWAY_API_DEPLOYMENT_CONTROLLER: 'false',
};

/** Without TLSRoute, which nothing here uses and whose schema Kubernetes 1.25 refuses. */
function gatewayApiCrds(): string {
  return readFileSync(tools.gatewayApiCrds, 'utf8')
    .split('\n---\n')
    .filter((crd) => !/^ {2}name: tlsroutes\./m.test(crd))
    .join('\n---\n');
}

export class Istiod {
  static async start(
    workspace: Workspace,
    { api, kubectl, kubeconfig }: ControlPlane,
    options: MeshOptions,
  ): Promise<Istiod> {
    const crds = [
      tools.istioCrds,
      ...(options.gatewayApi ? [workspace.write('gateway-api-crds.yaml', gatewayApiCrds())] : []),
    ];
    await kubectl.run('create', ...crds.flatMap((file) => ['-f', file]));
    await api.create('Namespace', { metadata: { name: ENV.POD_NAMESPACE } });
    await workspace.start('istiod', {
      command: tools.istiod,
      args: [
        'discovery',
        `--kubeconfig=${kubeconfig}`,
        `--meshConfig=${workspace.write('mesh.yaml', MESH_CONFIG)}`,
        `--httpAddr=${HTTP_ADDRESS}`,
        `--grpcAddr=127.0.0.1:${XDS_PORT}`,
        '--monitoringAddr=127.0.0.1:15014',
        '--secureGRPCAddr=',
        '--httpsAddr=',
        '--ctrlz_port=0',
      ],
      env: {
        ...ENV,
        ...((options.slowIstiod ?? true) && { PILOT_DEBOUNCE_AFTER: '1500ms', PILOT_DEBOUNCE_MAX: '3s' }),
      },
      ready: () => fetchText(`http://${HTTP_ADDRESS}/ready`),
    });
    return new Istiod();
  }

  /** The clusters that istiod computes for a connected proxy, whether or not the proxy can use them. */
  async clustersFor({ name, namespace }: { name: string; namespace: string }): Promise<any[]> {
    const dump = await fetchJson<any>(`http://${HTTP_ADDRESS}/debug/config_dump?proxyID=${name}.${namespace}`);
    return dump.configs.flatMap((config) => config.dynamicActiveClusters ?? []).map(({ cluster }) => cluster);
  }

  /** The verdict of Istio's validating webhook on an object: its reason for refusing, or nothing. */
  async objection(object: KubernetesObject): Promise<string | undefined> {
    const [group, version] = object.apiVersion?.split('/') ?? [];
    const request = {
      uid: randomUUID(),
      operation: 'CREATE',
      kind: { group, version, kind: object.kind },
      namespace: object.metadata?.namespace,
      object,
    };
    const { response } = await fetchJson<{ response: { allowed: boolean; status?: { message: string } } }>(
      `http://${HTTP_ADDRESS}/validate`,
      {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request }),
      },
    );
    return response.allowed ? undefined : (response.status?.message ?? 'refused');
  }
}
