// What every router's tracer asks of a call: its port, whether it is a preflight, and its backends' shares.
import { describeField, quote } from '../../../core/findings';
import { shareInLane } from '../../../release/lane-rows';
import type { Lane } from '../../../release/observed';
import { divide, pairsAmong } from '../../../release/pairs';
import { type Backend, inPercent } from '../route';
import type { Call } from './model';

export const DEFAULT_PORTS: Record<string, number> = { http: 80, https: 443 };

/** The request or a manifest is such that no proxy would ever see it. */
export class Untraceable extends Error {}

export function refuseRequest(what: string, value: unknown, fix: string): never {
  throw new Untraceable(`cannot trace a request with the ${what} ${quote(value)}; ${fix}`);
}

/** The port that a call is for, given those of its service. */
export function dialledPort({ host, port }: Call, ports: readonly number[]): number {
  if (port !== undefined) return port;
  if (ports.length === 1) return ports[0];
  if (ports.length === 0 || ports.includes(80)) return 80;
  return refuseRequest('host', host, `say which of its ports is meant: ${ports.join(', ')}`);
}

export function isPreflight({ method, headers }: Call): boolean {
  return method === 'OPTIONS' && Boolean(headers.get('origin') && headers.get('access-control-request-method'));
}

/** For an API whose weights are numbers from 0. The API server refuses a route with any other. */
export function requireValidWeights(backends: readonly Backend[]): void {
  const at = backends.flatMap(({ item }) => item.pick('weight')).find(({ number = -1 }) => number < 0);
  if (!at) return;
  throw new Untraceable(
    `cannot trace through the weight ${quote(at.value)}, which the API server refuses; ` +
      `write a number from 0, without quotes ` +
      `(${at.entry.kind}/${at.entry.name}, ${describeField(at.path)})`,
  );
}

/** A rule's backends with the weights that the controller would give them while the call's canaries are under way. */
export function stepped<T extends Backend>(backends: readonly T[], { canaries }: Call, lane?: Lane): T[] {
  const weights = new Map<T, number>();
  for (const { stableService, canaryService, weight, lanes } of canaries) {
    for (const { stable, canary, idle } of pairsAmong(backends, stableService, canaryService)) {
      const sum = stable.weight + canary.weight + (idle?.weight ?? 0);
      const divided = divide(sum, shareInLane(lane, { weight, lanes, testers: true }), canary.role, idle !== undefined);
      weights.set(stable, divided.stable).set(canary, divided.canary);
      if (idle) weights.set(idle, divided.idle);
    }
  }
  return backends.map((backend) => ({ ...backend, weight: weights.get(backend) ?? backend.weight }));
}

/** The backends that get requests, each with its percentage as its weight. */
export function sharesOf<T extends Backend>(backends: readonly T[]): T[] {
  return inPercent(backends).filter(({ weight }) => weight > 0);
}
