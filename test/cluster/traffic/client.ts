import * as http from 'node:http';
import * as http2 from 'node:http2';
import * as net from 'node:net';
import type { Readable, Writable } from 'node:stream';
import * as tls from 'node:tls';
import { frame, unframe } from './grpc';
import type { Answer } from './workload-config';

const TIMEOUT_MILLIS = 15_000;
const GRPC_PATH = '/test.v1.Workload/Call';

/** Making one for each connection would cost more than the handshake. */
const secureContext = tls.createSecureContext();

export type Protocol = 'http' | 'grpc' | 'grpc-web' | 'tcp' | 'tls';

/** One way to reach the workload. */
export interface Target {
  /** Names it in samples and in failures. */
  readonly name: string;
  readonly protocol: Protocol;
  readonly address: string;
  readonly port: number;
  /** The Host header, the gRPC authority or the TLS server name. */
  readonly host: string;
  readonly path?: string;
  readonly headers?: Record<string, string>;
  /** When the caller gives a request up. @default 15000 */
  readonly timeoutMillis?: number;
}

/** The outcome of one request, with the workload's answer if it got that far. */
export interface Sample extends Partial<Answer> {
  readonly target: string;
  /** When it was sent, in epoch milliseconds. */
  readonly at: number;
  readonly millis: number;
  /** The `name=value` of the cookie that an HTTP answer set. */
  readonly cookie?: string;
  readonly error?: string;
}

interface Reply {
  readonly body: string;
  readonly cookie?: string;
  readonly error?: string;
}

/** Calls one target and never retries. HTTP and gRPC keep their connections; TCP and TLS open one a call. */
export class Client {
  private readonly agent = new http.Agent({ keepAlive: true });
  private session?: http2.ClientHttp2Session;

  constructor(private readonly target: Target) {}

  async call(): Promise<Sample> {
    const at = Date.now();
    const { body, cookie, error } = await this[this.target.protocol]().catch(
      (cause: Error): Reply => ({ body: '', error: cause.message }),
    );
    const answer = /\{"version".*\}/.exec(body)?.[0];
    const failure = error ?? (answer ? undefined : 'no answer');
    return {
      ...(answer && (JSON.parse(answer) as Answer)),
      ...(failure && { error: answer ? failure : `${failure} ${body}`.trim() }),
      ...(cookie && { cookie }),
      target: this.target.name,
      at,
      millis: Date.now() - at,
    };
  }

  close(): void {
    this.agent.destroy();
    this.session?.destroy();
  }

  private async http(): Promise<Reply> {
    const { address, port, host, path = '/', headers } = this.target;
    const request = http.get({ host: address, port, path, agent: this.agent, headers: { host, ...headers } });
    const response = await responseTo(this.limit(request));
    const cookie = response.headers['set-cookie']?.[0].split(';')[0];
    return {
      body: (await read(response)).toString(),
      cookie,
      error: response.statusCode === 200 ? undefined : `HTTP ${response.statusCode}`,
    };
  }

  private async grpc(): Promise<Reply> {
    const { address, port, host, path = GRPC_PATH, headers } = this.target;
    if (!this.session || this.session.closed || this.session.destroyed) {
      // A session's error reaches each of its streams, where it is counted.
      this.session = http2.connect(`http://${address}:${port}`).on('error', () => {});
    }
    const request = {
      ':method': 'POST',
      ':authority': host,
      ':path': path,
      'content-type': 'application/grpc',
      te: 'trailers',
    };
    const stream = this.limit(this.session.request({ ...request, ...headers }));
    const seen: http2.IncomingHttpHeaders = {};
    const note = (more: http2.IncomingHttpHeaders) => Object.assign(seen, more);
    const body = unframe(await read(stream.on('response', note).on('trailers', note).end(frame('{}'))));
    return {
      body,
      error:
        seen['grpc-status'] === '0' ? undefined : `gRPC ${seen['grpc-status']} ${seen['grpc-message'] ?? ''}`.trim(),
    };
  }

  /** As a browser calls: over HTTP/1.1, with the trailers at the end of the body. */
  private async 'grpc-web'(): Promise<Reply> {
    const { address, port, host, path = GRPC_PATH } = this.target;
    const headers = { host, 'content-type': 'application/grpc-web+proto', ...this.target.headers };
    const request = http.request({ method: 'POST', host: address, port, path, agent: this.agent, headers });
    const response = await responseTo(this.limit(request).end(frame('{}')));
    const body = unframe(await read(response));
    const status = response.headers['grpc-status'] ?? /grpc-status:(\d+)/.exec(body)?.[1];
    return { body, error: status === '0' ? undefined : `gRPC ${status}` };
  }

  private tcp(): Promise<Reply> {
    return this.greeting(net.connect({ host: this.target.address, port: this.target.port }));
  }

  private tls(): Promise<Reply> {
    // The workload's certificate names no Service; what is tested is where the connection lands.
    const { address, port, host } = this.target;
    const options = { host: address, port, servername: host, secureContext, rejectUnauthorized: false };
    return this.greeting(tls.connect(options));
  }

  private async greeting(socket: net.Socket): Promise<Reply> {
    return { body: (await read(this.limit(socket))).toString() };
  }

  /** At hundreds of requests a second, AbortSignal.timeout costs as much as the requests do. */
  private limit<T extends Writable>(exchange: T): T {
    const { timeoutMillis = TIMEOUT_MILLIS } = this.target;
    const timer = setTimeout(() => exchange.destroy(new Error('timed out')), timeoutMillis);
    return exchange.on('close', () => clearTimeout(timer));
  }
}

function responseTo(request: http.ClientRequest): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => request.on('response', resolve).on('error', reject));
}

/** At hundreds of requests a second, stream/consumers costs as much as the requests do. */
function read(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  return new Promise((resolve, reject) => {
    stream
      .on('data', (chunk: Buffer) => chunks.push(chunk))
      .on('error', reject)
      .on('close', () => resolve(Buffer.concat(chunks)));
  });
}

/** Sends a single request. */
export async function call(target: Target): Promise<Sample> {
  const client = new Client(target);
  return client.call().finally(() => client.close());
}
