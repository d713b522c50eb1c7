// Route sets that are made through the public constructs.
import { ApiObject, Chart, Duration, Testing } from 'cdk8s';
import {
  CanaryService,
  Findings,
  FindingSeverity,
  MeshPort,
  MeshRoute,
  MeshService,
  PathMatch,
  PerSourcePolicy,
  type RouteRule,
  Source,
  Tracer,
  ValueMatch,
} from '../../../src';
import type { RouteSet } from './route-set';
import * as words from './words';
import { type Random, randomFor, type World } from './words';

interface Stage {
  readonly id: number;
  readonly world: World;
  readonly chart: Chart;
  readonly web: CanaryService;
  readonly api: MeshService;
  readonly edge: MeshRoute;
  readonly inner: MeshRoute;
}

/** Adds random rules and policies one at a time, and keeps each that leaves the app without errors. */
export function constructedSet(id: number, seed: number, world: World): RouteSet & { refused: number } {
  const random = randomFor(seed);
  const tried = random.some(10, 14, () => random.integer(0, 2 ** 31));
  const kept: number[] = [];
  for (const part of tried) if (synthesizes(() => build(id, seed, world, [...kept, part]))) kept.push(part);
  const { chart } = build(id, seed, world, kept);
  // Random routes earn many warnings, which would only fill the log.
  for (const finding of Findings.of(chart).list()) Findings.of(chart).acknowledge(finding.id, 'generated');
  const tracer = Tracer.of(chart);
  const canaryWeights = { [`web-${id}`]: random.pick([0, 10, 35, 100]) };
  const objects = Testing.synth(chart).filter(({ kind }) => kind !== 'Deployment' && kind !== 'CanaryRelease');
  return {
    id,
    objects: step(objects, `web-${id}`, canaryWeights[`web-${id}`]),
    trace: (request) => tracer.trace({ ...request, canaryWeights }),
    refused: tried.length - kept.length,
  };
}

function synthesizes(make: () => Stage): boolean {
  try {
    return Findings.of(make().chart)
      .list()
      .every(({ severity }) => severity !== FindingSeverity.ERROR);
  } catch (error) {
    // A constructor may refuse its props, but a crash is a bug.
    if ((error as Error).name !== 'Error') throw error;
    return false;
  }
}

/** Stands in for the controller in mid-release. */
function step(objects: any[], service: string, percent: number): any[] {
  for (const { route = [] } of objects.flatMap(({ spec }) => spec.http ?? [])) {
    route.forEach((canary, i) => {
      if (!canary.destination.host.startsWith(`${service}-canary.`)) return;
      canary.weight = Math.floor((route[i - 1].weight * percent) / 100);
      route[i - 1].weight -= canary.weight;
    });
  }
  return objects;
}

function build(id: number, seed: number, world: World, parts: number[]): Stage {
  const random = randomFor(seed + 1);
  const chart = new Chart(Testing.app(), `set-${id}`, { namespace: world.namespace });
  const deployment = (name) => new ApiObject(chart, `${name}-deployment`, words.deploymentOf(name));
  const ports = words.PORTS.map((port) => MeshPort.http(port, { name: `http-${port}`, targetPort: 10000 + port }));
  const web = new CanaryService(chart, 'web', {
    deployment: deployment('web'),
    serviceName: `web-${id}`,
    ports,
    ...policy(random),
  });
  const versions = ['v1', 'v2'].map((name) => ({ name, deployment: deployment(name) }));
  const api = new MeshService(chart, 'api', { versions, serviceName: `api-${id}`, ports, ...policy(random) });
  const first = (path) => [{ paths: [PathMatch.exact(path)], backends: [web.backend({ port: 80 })] }];
  const gateways = [world.gateway, ...(random.chance(0.5) ? ['mesh'] : [])];
  const edge = new MeshRoute(chart, 'edge', {
    hosts: [`set-${id}.test`, `*.wild-${id}.test`],
    gateways,
    rules: first('/edge'),
  });
  const inner = new MeshRoute(chart, 'inner', { service: random.pick([web, api]), rules: first('/inner') });
  const stage = { id, world, chart, web, api, edge, inner };
  for (const part of parts) addPart(stage, part);
  if (random.chance(0.7)) edge.addRule({ methods: ['GET', 'POST'], backends: [api.backend({ port: 80 })] });
  return stage;
}

function addPart(stage: Stage, seed: number): void {
  const random = randomFor(seed);
  if (random.chance(0.75)) return void random.pick([stage.edge, stage.inner]).addRule(rule(stage, random));
  const service = random.pick([stage.web, stage.api]);
  new PerSourcePolicy(stage.chart, `policy-${seed}`, {
    service,
    sources: random.some(1, 2, () => source(stage, random)),
    port: random.maybe(0.3, () => random.pick(words.PORTS)),
    shift: random.maybe(0.3, () => [stage.api.backend({ version: 'v2', weight: random.pick([10, 25]) })]),
    ...policy(random),
  });
}

function policy({ maybe, integer }: Random) {
  return {
    timeout: maybe(0.4, () => Duration.seconds(integer(20, 90))),
    retries: maybe(0.3, () => ({ attempts: integer(1, 2), retryOn: ['5xx'] })),
    connectionPool: maybe(0.4, () => ({ maxConnections: integer(100, 999) })),
    outlierDetection: maybe(0.4, () => ({ consecutiveErrors: integer(1000, 9999) })),
  };
}

function source({ world }: Stage, { pick, chance }: Random): Source {
  const { namespace, labels } = pick(world.callers);
  return chance(0.5) ? Source.inNamespace(namespace) : Source.withLabels(labels, chance(0.5) ? { namespace } : {});
}

function rule(stage: Stage, random: Random): RouteRule {
  const { maybe, some, pick, chance, integer } = random;
  const word = (from: string[]) => pick(chance(0.04) ? words.HOSTILE : from);
  const one = <T>(...makers: (() => T)[]) => pick(makers)();
  const value = () =>
    one(
      () => ValueMatch.exact(word(words.VALUES)),
      () => ValueMatch.prefix(word(words.VALUES)),
      () => ValueMatch.regex(word(words.VALUE_REGEXES)),
      ValueMatch.present,
      ValueMatch.absent,
    );
  const path = () =>
    one(
      () => PathMatch.exact(word(words.PATHS)),
      () => PathMatch.prefix(word(words.PATHS)),
      () => PathMatch.prefix(word(words.PATHS)),
      () => PathMatch.regex(word(words.PATH_REGEXES)),
      () =>
        PathMatch.grpc(
          'shop.v1.Cart',
          maybe(0.5, () => 'Add'),
        ),
    );
  const changes = () => ({
    set: maybe(0.6, () => ({ [word(words.NAMES)]: word(words.TEXTS) })),
    add: maybe(0.5, () => ({ [word(words.NAMES)]: word(words.TEXTS) })),
    remove: maybe(0.4, () => [word(words.NAMES)]),
  });
  const backend = (weight?: number) =>
    chance(0.5)
      ? stage.web.backend({ port: pick(words.PORTS), weight })
      : stage.api.backend({ port: pick(words.PORTS), version: pick([undefined, 'v1', 'v2']), weight });
  const forward = (): RouteRule => ({
    backends: chance(0.7)
      ? [backend()]
      : pick([
          [80, 20],
          [50, 30, 20],
        ]).map(backend),
    rewritePath: maybe(0.4, () => word(words.REWRITES)),
    rewriteHost: maybe(0.15, () => word(['other.test'])),
    requestHeaders: maybe(0.4, changes),
    timeout: maybe(0.3, () => Duration.seconds(integer(20, 90))),
    retries: maybe(0.2, () => ({ attempts: integer(1, 2), retryOn: ['5xx'] })),
    cors: maybe(0.2, () => ({ allowOrigins: [ValueMatch.exact(words.ORIGINS[0])] })),
    fault: maybe(0.05, () => ({ abortStatus: 418, abortPercent: 100 })),
  });
  const redirect = (): RouteRule => ({
    redirect: {
      scheme: maybe(0.4, () => 'https'),
      host: maybe(0.4, () => word(['other.test'])),
      port: maybe(0.3, () => pick([80, 443, 8443])),
      path: maybe(0.6, () => word(words.REWRITES)),
      status: maybe(0.5, () => pick([302, 308, 304])),
    },
  });
  const respond = (): RouteRule => ({
    directResponse: { status: pick([200, 410]), body: maybe(0.8, () => word(words.TEXTS)) },
  });
  return {
    name: maybe(0.3, () => word(words.TEXTS)),
    paths: maybe(0.8, () => some(1, 3, path)),
    methods: maybe(0.15, () => some(1, 2, () => pick(words.METHODS))),
    headers: maybe(0.25, () => ({ [word(words.NAMES)]: value() })),
    cookies: maybe(0.15, () => ({ [word(words.KEYS)]: word(words.VALUES) })),
    query: maybe(0.15, () => ({ [word(words.KEYS)]: value() })),
    port: maybe(0.15, () => pick(words.PORTS)),
    sources: maybe(0.15, () => [source(stage, random)]),
    responseHeaders: maybe(0.3, changes),
    ...one(forward, forward, forward, forward, redirect, respond),
  };
}
