import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, type Server } from 'node:https';
import { text } from 'node:stream/consumers';
import { open } from '../host/http';
import { NODE_ADDRESS } from '../host/isolation';
import type { ControlPlane } from './control-plane';

const PORT = 6445;

export interface ApiCall {
  readonly at: number;
  readonly method: string;
  /** Without the query. */
  readonly path: string;
  readonly watch: boolean;
  readonly body: string;
  readonly token: string;
  /** The status of the answer, once there is one. */
  code?: number;
}

/** Nothing passes the call on. `hang` never answers it. */
export type Interference =
  | undefined
  | 'hang'
  | { readonly code: number; readonly reason: string; readonly retryAfter?: number };
type Rule = (call: ApiCall) => Interference | Promise<Interference>;

/** Stands between the pods and the real API server, and does what an overloaded server or a bad load balancer would. */
export class ApiProxy {
  static async start(plane: ControlPlane): Promise<ApiProxy> {
    const server = createServer({
      cert: readFileSync(plane.tls.cert),
      key: readFileSync(plane.tls.key),
      keepAliveTimeout: 120_000,
    });
    await once(server.listen(PORT, NODE_ADDRESS), 'listening');
    return new ApiProxy(server, plane);
  }

  readonly url = `https://${NODE_ADDRESS}:${PORT}`;
  readonly calls: ApiCall[] = [];
  private readonly rules = new Set<Rule>();
  /** The open watches, except those of Leases. */
  private readonly watches = new Map<ServerResponse, IncomingMessage>();
  private readonly agent: Agent;

  private constructor(
    private readonly server: Server,
    private readonly plane: ControlPlane,
  ) {
    this.agent = new Agent({ keepAlive: true, ca: plane.credentials.ca });
    server.on('request', (request, response) => void this.serve(request, response).catch(() => response.destroy()));
  }

  /** Returns the function that ends it. */
  interfere(rule: Rule): () => void {
    this.rules.add(rule);
    return () => this.rules.delete(rule);
  }

  /** The open watches stay open, and deliver nothing more. */
  silenceWatches(): void {
    for (const [response, upstream] of this.watches) upstream.unpipe(response);
    this.watches.clear();
  }

  /** Ends the open watches as the API server does when their position has been compacted away. */
  expireWatches(): void {
    const responses = [...this.watches.keys()];
    this.silenceWatches();
    for (const response of responses) {
      response.end(`${JSON.stringify({ type: 'ERROR', object: status(410, 'Expired') })}\n`);
    }
  }

  stop(): void {
    this.server.close().closeAllConnections();
    this.agent.destroy();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url = '', headers } = request;
    const [path, query = ''] = url.split('?');
    const call: ApiCall = {
      at: Date.now(),
      method,
      path,
      watch: query.includes('watch=true'),
      body: await text(request),
      token: headers.authorization ?? '',
    };
    this.calls.push(call);
    for (const rule of this.rules) {
      const made = await rule(call);
      if (made === 'hang') return;
      if (!made) continue;
      call.code = made.code;
      return void response
        .writeHead(made.code, made.retryAfter ? { 'retry-after': made.retryAfter } : {})
        .end(JSON.stringify(status(made.code, made.reason)));
    }

    const upstream = await open(this.plane.credentials.server + url, {
      method,
      headers,
      body: call.body,
      agent: this.agent,
    });
    call.code = upstream.statusCode ?? 502;
    response.writeHead(call.code, upstream.headers).flushHeaders();
    if (call.watch && !path.endsWith('/leases')) this.watches.set(response, upstream);
    response.on('close', () => {
      this.watches.delete(response);
      if (!upstream.complete) upstream.destroy();
    });
    upstream.on('error', () => response.destroy()).pipe(response);
  }
}

const status = (code: number, reason: string) => ({ kind: 'Status', status: 'Failure', code, reason, message: reason });
