// A group with lanes: a front end and a worker that call a back end, whose routes have all that lanes multiply with.
import { Chart, Duration, Testing } from 'cdk8s';
import {
  CanaryService,
  CanaryWorker,
  MeshPort,
  MeshRoute,
  PathMatch,
  PerSourcePolicy,
  ReleaseGroup,
  Source,
  Step,
  Strategy,
  Tester,
  ValueMatch,
} from '../../../src';
import { pairsIn, reweigh, type Share } from '../../../src/release/pairs';
import { routeKindNamed } from '../../../src/routers/runtime';
import { withEdits } from '../../support/route-edits';
import { deployment } from './fixtures';

export const BACK_PORTS = { http: 8080, grpc: 9000, tcp: 7000, tls: 8443 };

/** The worker `mailer` is in `<namespace>-jobs`. */
export function group({ namespace = 'shop', back: backProps = {}, lanes = true, declared = ['http'] } = {}) {
  const app = Testing.app();
  const chart = new Chart(app, 'shop', { namespace });
  const jobs = new Chart(app, 'jobs', { namespace: `${namespace}-jobs` });
  const service = (name: string, props: object, ports?: object[]) =>
    new CanaryService(chart, name, { serviceName: name, deployment: deployment(chart, name, ports), ...props });
  const front = service('front', {});
  const ports = declared.map((name) => ({ name, containerPort: BACK_PORTS[name] }));
  const back = service('back', backProps, ports);
  const mailer = new CanaryWorker(jobs, 'mailer', { deployment: deployment(jobs, 'mailer', []) });
  new ReleaseGroup(chart, 'checkout', { services: [mailer, front, back], lanes });
  const objects = () => [chart, jobs].flatMap((one) => Testing.synth(one));
  const route = (name = 'back') =>
    objects().find(({ kind, metadata }) => kind === 'VirtualService' && metadata.name === name);
  return { app, chart, jobs, front, back, mailer, objects, route };
}

export function busyGroup(namespace = 'shop') {
  const strategy = Strategy.steps([Step.mirror(20), Step.testers(), Step.weight(30)], {
    testers: [Tester.header('x-tester', ValueMatch.exact('yes'))],
    affinity: {},
  });
  const ports = [MeshPort.http(8080), MeshPort.grpc(9000), MeshPort.tcp(7000), MeshPort.tls(8443)];
  const built = group({ namespace, back: { strategy, ports }, declared: Object.keys(BACK_PORTS) });
  const { chart, back } = built;
  new MeshRoute(chart, 'rules', {
    service: back,
    rules: [{ port: 8080, paths: [PathMatch.prefix('/v1/')], rewritePath: '/', backends: [back.backend()] }],
  });
  new PerSourcePolicy(chart, 'patient', {
    service: back,
    sources: [Source.inNamespace(`${namespace}-jobs`)],
    timeout: Duration.seconds(7),
  });
  return built;
}

export const viewOf = (route: object): any => routeKindNamed('VirtualService').readWeights(route);

export const pairsOf = (route: any, name = 'back', view = viewOf(route)) =>
  pairsIn(view, route.metadata.namespace, { deployment: name, stableService: name, canaryService: `${name}-canary` });

/** What the release of a member writes to a route. */
export function editsFor(route: any, share: Share, name = 'back') {
  const view = viewOf(route);
  return reweigh(view, pairsOf(route, name, view), share, '0123abcdef');
}

export const steered = (route: any, share: Share, name = 'back') =>
  withEdits(structuredClone(route), editsFor(route, share, name));
