// Stands in for the kubelets, and for the scheduler where none runs: it runs the cluster's pods as processes.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Api, pathOf } from '../kubernetes/api';
import { AGENT_PORT, type AgentConfig } from './layout';
import { OWN_NETWORK_PREFIX } from './network';
import { isInjected, type LivePod, PodRunner } from './pod';

const config = JSON.parse(readFileSync(process.argv[2], 'utf8')) as AgentConfig;
const api = new Api(config.credentials);
const runners = new Map<string, PodRunner>();
let podsSeen = 0;

/** Addresses are never reused, so a request for a pod that is gone cannot reach another. */
function nextAddress(pod: LivePod): string {
  const index = podsSeen++;
  return `${isInjected(pod) ? OWN_NETWORK_PREFIX : '10.244'}.${1 + Math.floor(index / 250)}.${1 + (index % 250)}`;
}

function converge(pods: LivePod[]): void {
  for (const pod of pods) {
    if (!config.binds && !pod.spec.nodeName) continue;
    const runner = runners.get(pod.metadata.uid) ?? new PodRunner(api, config, pod, nextAddress(pod));
    runners.set(pod.metadata.uid, runner);
    if (pod.metadata.deletionTimestamp) runner.terminate();
  }
  const existing = new Set(pods.map((pod) => pod.metadata.uid));
  for (const [uid, runner] of runners) {
    if (existing.has(uid)) continue;
    runner.terminate();
    runners.delete(uid);
  }
}

createServer((_, response) => response.end()).listen(AGENT_PORT, '127.0.0.1');
void api.follow(pathOf('Pod'), converge);
