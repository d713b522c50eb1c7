import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Daemon } from '../host/daemon';
import { fetchText } from '../host/http';
import { NODE_ADDRESS, SERVICE_RANGE } from '../host/isolation';
import { run } from '../host/run';
import type { Workspace } from '../host/workspace';
import { tools } from '../tools/catalog';
import { Api, type Credentials, pathOf } from './api';
import { Kubectl } from './kubectl';

const ETCD = 'http://127.0.0.1:2379';

export interface ControlPlane {
  readonly credentials: Credentials;
  readonly kubeconfig: string;
  /** One self-signed certificate, which is its own CA, and its key. */
  readonly tls: { readonly cert: string; readonly key: string };
  readonly api: Api;
  readonly kubectl: Kubectl;
  /** Stop and start it to make an outage. */
  readonly apiServer: Daemon;
}

/** Starts etcd, the API server and the controller manager. It starts no scheduler. */
export async function startControlPlane(
  workspace: Workspace,
  apiServerFlags: readonly string[] = [],
  controllerManagerFlags: readonly string[] = [],
): Promise<ControlPlane> {
  const tls = await createCertificate(workspace);
  await workspace.start('etcd', {
    command: tools.etcd,
    args: ['--data-dir=etcd', '--unsafe-no-fsync', `--listen-client-urls=${ETCD}`, `--advertise-client-urls=${ETCD}`],
    ready: () => fetchText(`${ETCD}/health`),
  });
  const plane = await startApiServer(workspace, tls, 6443, apiServerFlags);
  await workspace.start('kube-controller-manager', {
    command: tools.controllerManager,
    args: [
      `--kubeconfig=${plane.kubeconfig}`,
      `--root-ca-file=${tls.cert}`,
      // The node sends no heartbeat, for which this controller would evict its pods.
      '--controllers=*,-nodelifecycle',
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=500',
      '--kube-api-burst=1000',
      ...controllerManagerFlags,
    ],
    ready: () => plane.api.get(pathOf('ServiceAccount', 'default', 'default')),
  });
  return plane;
}

/** An API server with a store of its own in the running etcd. On its own it is a cluster in which nothing runs. */
export async function startApiServer(
  workspace: Workspace,
  tls: ControlPlane['tls'],
  port: number,
  flags: readonly string[] = [],
) {
  const credentials = {
    server: `https://${NODE_ADDRESS}:${port}`,
    ca: readFileSync(tls.cert, 'utf8'),
    token: randomUUID(),
  };
  const kubeconfig = workspace.write(`kubeconfig-${port}`, kubeconfigFor(credentials));
  const api = new Api(credentials);
  const apiServer = await workspace.start(`kube-apiserver-${port}`, {
    command: tools.apiServer,
    args: [
      `--etcd-servers=${ETCD}`,
      `--etcd-prefix=/${port}`,
      `--secure-port=${port}`,
      `--advertise-address=${NODE_ADDRESS}`,
      `--service-cluster-ip-range=${SERVICE_RANGE}`,
      '--authorization-mode=RBAC',
      `--token-auth-file=${workspace.write(`tokens-${port}.csv`, `${credentials.token},admin,admin,system:masters\n`)}`,
      `--tls-cert-file=${tls.cert}`,
      `--tls-private-key-file=${tls.key}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${tls.cert}`,
      `--service-account-signing-key-file=${tls.key}`,
      ...flags,
    ],
    ready: () => api.text('/readyz'),
  });
  const kubectl = new Kubectl({ PATH: process.env.PATH, HOME: workspace.root, KUBECONFIG: kubeconfig });
  return { credentials, kubeconfig, tls, api, kubectl, apiServer };
}

async function createCertificate(workspace: Workspace): Promise<ControlPlane['tls']> {
  const tls = { cert: workspace.path('tls', 'cert.pem'), key: workspace.path('tls', 'key.pem') };
  await run('openssl', [
    'req',
    '-x509',
    '-nodes',
    '-days',
    '7',
    '-newkey',
    'ec',
    '-pkeyopt',
    'ec_paramgen_curve:P-256',
    '-subj',
    '/CN=test-cluster',
    '-addext',
    `subjectAltName=IP:${NODE_ADDRESS}`,
    '-out',
    tls.cert,
    '-keyout',
    tls.key,
  ]);
  return tls;
}

function kubeconfigFor({ server, ca, token }: Credentials): object {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster: { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') } }],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin' } }],
    'current-context': 'test',
  };
}
