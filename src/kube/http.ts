// Requests and replies over Node's own HTTP client.
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';

export interface Outgoing extends RequestOptions {
  readonly body?: string;
}

/** Sends a request and resolves when the reply begins. Redirects are not followed. */
export function open(url: URL, { body, ...options }: Outgoing): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).request(url, options, resolve);
    request.on('error', reject);
    request.on('timeout', () => request.destroy(new Error(`nothing was heard for ${options.timeout}ms`)));
    // Node frames no body of a DELETE by itself, and the server would take it for the start of the next request.
    if (body !== undefined) request.setHeader('content-length', Buffer.byteLength(body));
    request.end(body);
  });
}

export function readText(reply: IncomingMessage, maxBytes = Infinity): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    reply.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxBytes) reply.destroy(new Error(`the reply is larger than ${maxBytes} bytes`));
      else chunks.push(chunk);
    });
    reply.on('end', () => resolve(Buffer.concat(chunks).toString()));
    reply.on('error', reject);
    if (reply.destroyed) reject(reply.errored ?? new Error('the reply was cut off'));
  });
}

/** Yields a reply's complete lines, in the batches in which they arrive. */
export async function* readLines(reply: IncomingMessage): AsyncGenerator<string[]> {
  let rest = '';
  for await (const chunk of reply.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    if (lines.length > 0) yield lines;
  }
}
