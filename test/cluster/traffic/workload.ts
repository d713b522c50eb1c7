// The app in every test pod. Unless its tag says otherwise, SIGTERM kills it at once, which hides no ordering mistake.
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as http2 from 'node:http2';
import * as net from 'node:net';
import * as tls from 'node:tls';
import { frame } from './grpc';
import {
  type Answer,
  DRAIN_MILLIS,
  EXIT,
  FAULTS,
  SLOW_MILLIS,
  WORK_MILLIS,
  type WorkloadConfig,
} from './workload-config';

const config = JSON.parse(process.argv[2]) as WorkloadConfig;
const { version, pod } = config;
const fault = FAULTS.find((name) => version.endsWith(`-${name}`));
const usualMillis = fault === 'slow' ? SLOW_MILLIS : Number(/-(\d+)ms\b/.exec(version)?.[1] ?? 0);
const httpStatus = fault === 'http-errors' ? 500 : fault === 'not-found' ? 404 : 200;
const grpcStatus = fault === 'grpc-errors' ? 13 : fault === 'not-found' ? 5 : 0;

let tally: number | undefined;
const answer = (port: number, path?: string) => JSON.stringify({ version, pod, port, path, tally } satisfies Answer);

/** Counts CPU time and not the clock's, so that a request costs the same on a busy machine. */
function work(): void {
  const start = process.cpuUsage();
  let spent = process.cpuUsage(start);
  while (spent.user + spent.system < WORK_MILLIS * 1000) spent = process.cpuUsage(start);
}

/** A caller can ask for a delay or a status, to exercise timeouts, pools and ejection on a healthy pod. */
function inDueTime(headers: http.IncomingHttpHeaders, reply: () => void): void {
  if (fault === 'hangs') return;
  if (/-works\b/.test(version)) work();
  const delay = Number(headers['x-delay-ms'] ?? usualMillis);
  if (delay > 0) setTimeout(reply, delay);
  else reply();
}

const statusFor = (headers: http.IncomingHttpHeaders) => Number(headers['x-status'] ?? httpStatus);

function httpServer(port: number): net.Server {
  // Closing an idle connection would race with the proxy's next request on it.
  return http.createServer({ keepAliveTimeout: 0 }, ({ headers, headersDistinct, url }, response) => {
    if (headers['x-tally']) tally = (tally ?? 0) + 1;
    if (headers['user-agent'] === 'kube-probe') response.writeHead(fault === 'unready' ? 503 : 200).end();
    else if (url === '/metrics') {
      response.end(`# ${answer(port, url)}\nworkload_info{version=${JSON.stringify(version)}} 1\n`);
    } else if (headers['x-echo']) {
      response.writeHead(statusFor(headers)).end(JSON.stringify({ port, path: url, headers: headersDistinct }));
    } else inDueTime(headers, () => response.writeHead(statusFor(headers)).end(answer(port, url)));
  });
}

function http2Server(port: number): net.Server {
  return http2.createServer().on('stream', (stream, headers) => {
    const body = answer(port, headers[':path']);
    const reply = () => {
      if (stream.destroyed) return;
      if (headers['content-type']?.startsWith('application/grpc')) {
        stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
        stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': grpcStatus })).write(frame(body));
        // A subscription stays open until its caller cancels it.
        if (!headers['x-subscribe']) stream.end();
      } else {
        stream.respond({ ':status': statusFor(headers) });
        stream.end(body);
      }
    };
    stream
      .on('error', ignore)
      .on('end', () => inDueTime(headers, reply))
      .resume();
  });
}

function serverFor(name: string, port: number): net.Server {
  const greet = (socket: net.Socket) => socket.on('error', ignore).end(answer(port)).resume();
  if (/^(grpc(?!-web)|http2)/.test(name)) return http2Server(port);
  if (/^tcp/.test(name)) return net.createServer(greet);
  if (/^(tls|https)/.test(name)) {
    return tls.createServer({ cert: readFileSync(config.tls.cert), key: readFileSync(config.tls.key) }, greet);
  }
  return httpServer(port);
}

/** A caller that hangs up is no reason to crash. */
function ignore(): void {}

for (const { name, port } of config.ports) serverFor(name, port).listen(port, config.address);
if (fault === 'exits') setTimeout(() => process.exit(EXIT.code), EXIT.afterMillis);
if (/-drains\b/.test(version)) process.on('SIGTERM', () => setTimeout(() => process.exit(143), DRAIN_MILLIS));
// A pod without ports must stay up too.
setInterval(ignore, 2 ** 30);
