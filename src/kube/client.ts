// The Kubernetes API server as JSON over HTTP.
import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONTROLLER_NAME } from '../release/api/settings';
import { open, readLines, readText } from './http';
import { OutageDetector } from './health';

const REQUEST_TIMEOUT_MILLIS = 20_000;
const MAX_RETRY_AFTER_SECONDS = 30;

/** A reply of the API server other than 2xx. */
export class ApiError extends Error {
  constructor(
    public readonly code: number,
    public readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof ApiError && codes.includes(error.code);
}

/** A handler for `catch` that turns replies with these codes into `undefined`. */
export function orNothing(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
    return undefined;
  };
}

/** Where the API server is and how to authenticate: a service account in the controller, a kubeconfig elsewhere. */
export interface Access {
  /** Its URL, without a trailing slash. */
  readonly server: string;
  /** The agent and the headers for the next request. */
  options(): Promise<RequestOptions>;
  /** Drops cached credentials, because the API server has refused them. */
  invalidate(): void;
}

export interface Call {
  readonly method?: string;
  readonly query?: Record<string, string | undefined>;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  /** How long the server may be silent, in milliseconds. */
  readonly timeout?: number;
  readonly signal?: AbortSignal;
}

export interface PatchOperation {
  readonly op: 'add' | 'replace' | 'remove' | 'test';
  readonly path: string;
  readonly value?: unknown;
}

export interface ClientHooks {
  /** Awaited immediately before every write. */
  readonly beforeWrite?: () => Promise<void>;
  /** Called for every request. The code is 0 if there was no reply. */
  readonly onReply?: (method: string, path: string, code: number) => void;
  /** Called when a stream opens, and whenever it delivers something. */
  readonly onStreamActivity?: (path: string) => void;
}

export class Client {
  public readonly outage = new OutageDetector();
  private readonly pendingWrites = new Set<Promise<unknown>>();
  /** The waits that `Retry-After` has asked for. They are by path, since a 429 may concern a single kind. */
  private readonly pauses = new Map<string, Promise<unknown>>();

  constructor(
    private readonly access: Access,
    private readonly hooks: ClientHooks = {},
  ) {}

  /** Resolves once the writes that have been sent are answered. */
  public async writesSettled(): Promise<void> {
    await Promise.allSettled(this.pendingWrites);
  }

  public async call<T>(path: string, call: Call = {}): Promise<T> {
    return JSON.parse(await readText(await this.send(path, call))) as T;
  }

  /** Reads a reply of one JSON value a line, as a watch sends it. */
  public async *stream<T>(path: string, call: Call): AsyncGenerator<T> {
    const reply = await this.send(path, call);
    this.hooks.onStreamActivity?.(path);
    for await (const lines of readLines(reply)) {
      this.hooks.onStreamActivity?.(path);
      for (const line of lines) yield JSON.parse(line) as T;
    }
  }

  /** Resolves with a reply of 2xx, and throws on any other. */
  private async send(path: string, call: Call): Promise<IncomingMessage> {
    await this.pauses.get(path);
    const reply = await this.request(path, call);
    const code = reply.statusCode ?? 0;
    if (code >= 200 && code < 300) return reply;

    if (code === 401) this.access.invalidate();
    const seconds = Math.min(Number(reply.headers['retry-after']), MAX_RETRY_AFTER_SECONDS);
    if (seconds > 0) {
      const pause = sleep(seconds * 1000).then(() => this.pauses.delete(path));
      this.pauses.set(path, pause);
    }
    throw apiError(code, await readText(reply));
  }

  private async request(path: string, call: Call): Promise<IncomingMessage> {
    const { method = 'GET', query, body, timeout = REQUEST_TIMEOUT_MILLIS, signal } = call;
    const isWrite = method !== 'GET';
    const url = new URL(this.access.server + path + queryString(query));
    const options = await this.access.options();
    const headers = {
      accept: 'application/json',
      ...(body !== undefined && { 'content-type': 'application/json' }),
      // The API server takes the field manager's name from the user agent.
      'user-agent': CONTROLLER_NAME,
      ...options.headers,
      ...call.headers,
    };

    if (isWrite) await this.hooks.beforeWrite?.();
    const sent = open(url, { ...options, method, headers, timeout, signal, body: JSON.stringify(body) });
    if (isWrite) this.pendingWrites.add(sent);
    let code = 0;
    try {
      const reply = await sent;
      code = reply.statusCode ?? 0;
      return reply;
    } finally {
      this.pendingWrites.delete(sent);
      // A write may fail on one namespace's stuck webhook, so only failing reads count as an outage.
      const isInconclusive = signal?.aborted || (isWrite && (code === 0 || code >= 500));
      if (!isInconclusive) this.outage.record(code, Date.now());
      this.hooks.onReply?.(method, path, code);
    }
  }
}

/** Leaves out the parameters that are empty. */
function queryString(query: Call['query'] = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

function apiError(code: number, body: string): ApiError {
  try {
    const { reason = '', message = body } = JSON.parse(body) as { reason?: string; message?: string };
    return new ApiError(code, reason, message);
  } catch {
    return new ApiError(code, '', `HTTP ${code}: ${body}`);
  }
}
