import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';

export interface HttpOptions extends https.RequestOptions {
  readonly body?: string;
}

/** Sends a request and returns the response unread. Unlike `fetch`, it takes a CA, a Host header and any port. */
export function open(url: string, { body, ...options }: HttpOptions = {}): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    (url.startsWith('https:') ? https : http).request(url, options, resolve).on('error', reject).end(body);
  });
}

export class HttpError extends Error {
  constructor(
    url: string,
    readonly status: number,
    body: string,
  ) {
    super(`${url} answered ${status}: ${body.slice(0, 500)}`);
  }
}

/** The body of a response, which must be a success. */
export async function fetchText(url: string, options: HttpOptions = {}): Promise<string> {
  const response = await open(url, { signal: AbortSignal.timeout(30_000), ...options });
  const body = await text(response);
  const status = response.statusCode ?? 0;
  if (status >= 400) throw new HttpError(url, status, body);
  return body;
}

export async function fetchJson<T>(url: string, options: HttpOptions = {}): Promise<T> {
  return JSON.parse(await fetchText(url, options)) as T;
}
