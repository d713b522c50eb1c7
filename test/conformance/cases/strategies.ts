// The rows that a strategy adds to every rule of its service.
import { Chart, Duration } from 'cdk8s';
import {
  CanaryWorker,
  MeshPort,
  PathMatch,
  PerSourcePolicy,
  ReleaseGroup,
  Source,
  Step,
  Strategy,
  Tester,
  ValueMatch,
} from '../../../src';
import { deployment } from '../../constructs/support/fixtures';
import { BATCH_LABELS, type Case, http } from '../case';

const testers = [Tester.header('X-Tester', ValueMatch.exact('yes')), Tester.cookie('beta', 'on')];
const withTesters = Strategy.linear({ testers });
const headers = { 'x-tester': 'yes' };
const stepped = { 'web:80': 70, 'web-canary:80': 30 };

export const STRATEGIES: Case[] = [
  {
    name: 'weighted steps',
    needs: ['weighted-steps'],
    build: ({ canary }) => canary({ strategy: Strategy.steps([Step.weight(30), Step.approval()]) }),
    canaryWeight: 30,
    probes: [{ lands: stepped }],
  },
  {
    name: 'testers at rest',
    needs: ['testers'],
    build: ({ canary }) => canary({ strategy: withTesters }),
    probes: [{ headers, lands: 'web:80' }],
  },
  {
    name: 'testers by header and by cookie, before any weight',
    needs: ['testers'],
    build: ({ canary }) => canary({ strategy: withTesters, ports: [http(), MeshPort.grpc(9000)] }),
    canaryWeight: 0,
    probes: [
      { headers, lands: 'web-canary:80' },
      { headers: { cookie: 'a=b; beta=on' }, lands: 'web-canary:80' },
      { headers: { 'x-tester': 'no', cookie: 'beta=only' }, lands: 'web:80' },
    ],
  },
  {
    name: "testers on a gateway's rule, with its match, rewrite and timeout",
    needs: ['testers', 'gateways', 'route-rules', 'path-match', 'rewrite', 'timeout'],
    build: ({ canary, plain, route, exposed, unexposed }) =>
      route({
        ...exposed,
        rules: [
          {
            paths: [PathMatch.prefix('/rest/')],
            rewritePath: '/',
            timeout: Duration.seconds(9),
            backends: [canary({ ...unexposed, strategy: withTesters }).backend()],
          },
          { backends: [plain('other').backend()] },
        ],
      }),
    canaryWeight: 30,
    probes: [
      { from: 'gateway', path: '/rest/a', headers, lands: 'web-canary:80', and: { path: '/a', timeoutMillis: 9000 } },
      { from: 'gateway', path: '/rest/a', lands: stepped },
      { from: 'gateway', path: '/a', headers, lands: 'other:80' },
    ],
  },
  {
    name: "testers among one namespace's callers",
    inMesh: true,
    needs: ['testers', 'source-namespace', 'timeout'],
    build: ({ chart, canary, batch }) =>
      new PerSourcePolicy(chart, 'batch', {
        service: canary({ strategy: withTesters }),
        sources: [Source.inNamespace(batch)],
        timeout: Duration.seconds(7),
      }),
    canaryWeight: 0,
    probes: [
      { from: 'batch', headers, lands: 'web-canary:80', and: { timeoutMillis: 7000 } },
      { headers, lands: 'web-canary:80' },
    ],
  },
  {
    name: 'a mirror to the canary, at rest',
    needs: ['mirror-steps'],
    build: ({ canary }) => canary({ strategy: Strategy.blueGreen({ mirrorPercent: 50 }) }),
    probes: [{ lands: 'web:80', and: { mirrors: [] } }],
  },
  {
    name: "affinity, under which an earlier release's cookie is a new user's",
    needs: ['affinity'],
    build: ({ canary }) => canary({ strategy: Strategy.linear({ affinity: {} }) }),
    canaryWeight: 30,
    probes: [{ lands: stepped }, { headers: { cookie: 'release.web.shop=mesh-canary-0123456789' }, lands: stepped }],
  },
  {
    name: 'lanes of a member that has no canary',
    inMesh: true,
    needs: ['lanes'],
    build({ chart, canary, batch }) {
      const jobs = new Chart(chart.node.root, 'jobs', { namespace: batch });
      const worker = new CanaryWorker(jobs, 'worker', { deployment: deployment(jobs, 'worker', [], {}, BATCH_LABELS) });
      new ReleaseGroup(chart, 'group', { services: [worker, canary()], lanes: true });
    },
    canaryWeight: 30,
    probes: [{ from: 'batch', lands: stepped }, { lands: stepped }],
  },
];
