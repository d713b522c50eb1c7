import { createServer, type Server } from 'node:http';

/** Several times what the calls of one decision can take before they time out. */
const STUCK_MILLIS = 180_000;

export interface Probes {
  live(): boolean;
  ready(): boolean;
  metrics(): string;
}

/**
 * Whether one decision has run for far too long. Only time as the leader counts: while the API server is away the Lease
 * is in doubt, decisions wait for it, and a restart would mend nothing.
 */
export function isStuck(longestRunMillis: number, leadingMillis: number): boolean {
  return Math.min(longestRunMillis, leadingMillis) > STUCK_MILLIS;
}

export function serveProbes(host: string | undefined, port: number, probes: Probes): Server {
  return createServer((request, response) => {
    const [path] = (request.url ?? '').split('?');
    if (path === '/metrics') {
      response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(probes.metrics());
    } else if (path === '/healthz') response.writeHead(probes.live() ? 200 : 503).end();
    else if (path === '/readyz') response.writeHead(probes.ready() ? 200 : 503).end();
    else response.writeHead(404).end();
  }).listen(port, host);
}
