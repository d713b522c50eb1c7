import { join } from 'node:path';
import type { Credentials } from '../kubernetes/api';

// What the agent and the tests agree on.

export const NODE_NAME = 'node';
export const AGENT_PORT = 10250;

/** Where the image of Istio's proxy keeps its files. */
export const PROXY_IMAGE = {
  agent: '/image/bin/proxyv2',
  envoy: '/image/bin/envoy',
  bootstrap: '/image/bootstrap.json',
};

export interface AgentConfig {
  readonly credentials: Credentials;
  /** Where pods find the API server. */
  readonly serverForPods: string;
  /** Whether the agent binds every pod to its own node, as it must where no scheduler runs. */
  readonly binds: boolean;
  readonly tls: { readonly cert: string; readonly key: string };
  /** Holds every pod's log and volumes. */
  readonly folder: string;
  readonly bubblewrap: string;
  /** Holds the access log of every proxy, for the exporter. */
  readonly proxies: string;
  /** For each image that runs its real program, this machine's files by their paths in the image. */
  readonly images: Readonly<Record<string, Readonly<Record<string, string>>>>;
  readonly pilotAgent: string;
  readonly workload: string;
  readonly instrumentation: string;
}

export const podFolder = (folder: string, namespace: string, pod: string) => join(folder, namespace, pod);
export const logFile = (folder: string, namespace: string, pod: string) =>
  join(podFolder(folder, namespace, pod), 'log');
export const startsFile = (folder: string, namespace: string) => join(folder, namespace, '.starts');
