import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONTROLLER_NAME } from '../release/api/settings';
import { open, readLines, readText } from './http';
import type { Access } from './access';
import { Outage } from './outage';

const REQUEST_TIMEOUT_MILLIS = 20_000;
const MAX_RETRY_AFTER_SECONDS = 30;

export class ApiError extends Error {
  constructor(
    public readonly code: number,
    public readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Call {
  readonly method?: string;
  readonly query?: Record<string, string | undefined>;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  /** How long the server may be silent. */
  readonly timeout?: number;
  readonly signal?: AbortSignal;
}

export interface PatchOperation {
  readonly op: 'add' | 'replace' | 'remove' | 'test';
  readonly path: string;
  readonly value?: unknown;
}

export interface Oversight {
  /** Awaited immediately before every write. */
  readonly permit?: () => Promise<void>;
  /** Hears of every request. The code is 0 if there was no reply. */
  readonly called?: (method: string, path: string, code: number) => void;
  /** Hears that a stream has opened, and of each of its lines. */
  readonly heard?: (path: string) => void;
}

/** The API server as JSON over HTTP. */
export class Client {
  public readonly outage = new Outage();
  private readonly writes = new Set<Promise<unknown>>();
  /** By path, since the API server also says 429 of a single kind that it cannot serve yet. */
  private readonly pauses = new Map<string, Promise<unknown>>();

  constructor(
    private readonly access: Access,
    private readonly oversight: Oversight = {},
  ) {}

  /** Resolves once the writes that have been sent are answered. */
  public async landed(): Promise<void> {
    await Promise.allSettled(this.writes);
  }

  public async call<T>(path: string, call: Call = {}): Promise<T> {
    return JSON.parse(await readText(await this.send(path, call))) as T;
  }

  /** A reply of one JSON value a line. */
  public async *stream<T>(path: string, call: Call): AsyncGenerator<T> {
    const reply = await this.send(path, call);
    this.oversight.heard?.(path);
    for await (const lines of readLines(reply)) {
      this.oversight.heard?.(path);
      for (const line of lines) yield JSON.parse(line) as T;
    }
  }

  private async send(
    path: string,
    { method = 'GET', query = {}, body, headers, timeout, signal }: Call,
  ): Promise<IncomingMessage> {
    const search = new URLSearchParams(
      Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1])),
    ).toString();
    const url = new URL(`${this.access.server}${path}${search && `?${search}`}`);

    await this.pauses.get(path);
    const { headers: credentials, ...options } = await this.access.options();
    const typed = body === undefined ? {} : { 'content-type': 'application/json' };
    if (method !== 'GET') await this.oversight.permit?.();
    const sent = open(url, {
      method,
      // The API server takes the field manager's name from the user agent.
      headers: { accept: 'application/json', ...typed, 'user-agent': CONTROLLER_NAME, ...credentials, ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
      timeout: timeout ?? REQUEST_TIMEOUT_MILLIS,
      signal,
      ...options,
    });
    if (method !== 'GET') this.writes.add(sent);
    const ended = (code = 0) => {
      this.writes.delete(sent);
      // A write that gets no answer may have met one namespace's stuck webhook. In an outage, the watches fail too.
      if (!signal?.aborted && (method === 'GET' || (code > 0 && code < 500))) this.outage.see(code, Date.now());
      this.oversight.called?.(method, path, code);
    };
    sent.then(
      ({ statusCode }) => ended(statusCode),
      () => ended(),
    );
    const reply = await sent;
    const code = reply.statusCode ?? 0;
    if (code >= 200 && code < 300) return reply;
    if (code === 401) this.access.unauthorized();
    const seconds = Math.min(Number(reply.headers['retry-after']), MAX_RETRY_AFTER_SECONDS);
    if (seconds > 0) {
      this.pauses.set(
        path,
        sleep(seconds * 1000).then(() => this.pauses.delete(path)),
      );
    }
    throw apiError(code, await readText(reply));
  }
}

function apiError(code: number, body: string): ApiError {
  try {
    const { reason = '', message = body } = JSON.parse(body) as { reason?: string; message?: string };
    return new ApiError(code, reason, message);
  } catch {
    return new ApiError(code, '', `HTTP ${code}: ${body}`);
  }
}
