// A front end, a worker and a back end whose API changes with every version, so that a call across versions fails.
import * as kplus from 'cdk8s-plus-27';
import { CanaryService, CanaryWorker, MeshPort, ReleaseGroup } from '../../../../src';
import { type KubernetesObject, type Load, type Scenario, type V1Service, waitFor } from '../../../cluster';
import { Deployer, PATIENCE } from '../../support/deployer';
import { synth } from '../../support/synth';
import { CHECKS, SETTLE_DELAY } from '../../support/web';
import { twoSteps } from '../../verdicts/judged';

/** It refuses a caller of another version, and prints that. A broken one fails every call. It exits at once. */
const BACK = `
  const { VERSION: version, BROKEN } = process.env;
  require('node:http').createServer({ keepAliveTimeout: 0 }, ({ headers }, response) => {
    const caller = headers['x-api'] ?? version;
    if (caller !== version) console.log('crossed:', caller, 'called', version);
    response.writeHead(caller !== version ? 400 : BROKEN && headers['x-api'] ? 500 : 200).end();
  }).listen(8080);`;

/**
 * It calls the back end for each request, and passes on none of its headers. It also calls on a timer, from its start
 * until ten seconds after SIGTERM, and prints the calls that get a bad answer.
 */
const CALLER = `
  const http = require('node:http');
  const { VERSION: version, BACK: host, HOSTNAME: pod } = process.env;
  const callBack = () => new Promise((resolve) => {
    const headers = { host: 'back', 'x-api': version };
    http.get({ host, headers }, (reply) => resolve(reply.resume().statusCode)).on('error', () => resolve(undefined));
  });
  http.createServer({ keepAliveTimeout: 0 }, async ({ url }, response) => {
    const status = url === '/ready' ? 200 : await callBack();
    response.writeHead(status === 200 ? 200 : 502).end(JSON.stringify({ version, pod }));
  }).listen(8080);
  setInterval(async () => {
    const status = await callBack();
    if (status) console.log('timer:', version, 'got', status);
  }, 250);
  process.on('SIGTERM', () => setTimeout(() => process.exit(), 10_000));`;

export interface ShopOptions {
  readonly lanes: boolean;
  /** Adds the worker `mailer`, which calls the back end as the front end's timer does. */
  readonly worker?: boolean;
}

export class Shop {
  /** Installs `v1`, and keeps calling the front end. */
  static async install(t: Scenario, options: ShopOptions): Promise<Shop> {
    const shop = new Shop(t, options);
    // The cluster has no DNS, so the callers are told the back end's cluster IP.
    await t.kubectl.apply(shop.manifests('v1').filter(({ kind }) => kind === 'Service'));
    shop.backAddress = (await t.get<V1Service>('Service', 'back')).spec!.clusterIP!;
    const [sidecar] = await Promise.all([t.sidecar(), shop.apply('v1')]);
    await waitFor('v1 to serve', () => shop.members.every(({ status }) => status?.phase === 'Stable'), PATIENCE);
    await waitFor('a call to reach the back end', () => shop.timerCalls().includes('v1 got 200'), PATIENCE);
    shop.load = await t.load([sidecar.target({ service: 'front', protocol: 'http', port: 80 })], 10);
    shop.earlier = new Map(t.cluster.node.starts(t.namespace).map((pod) => [pod, shop.linesOf(pod).length] as const));
    return shop;
  }

  readonly front: Deployer;
  readonly back: Deployer;
  readonly members: Deployer[];
  load!: Load;
  private backAddress = '';
  /** How many lines each pod had printed during the install, when the back end may not have been up. */
  private earlier = new Map<string, number>();

  private constructor(
    private readonly t: Scenario,
    private readonly options: ShopOptions,
  ) {
    const names = ['front', 'back', ...(options.worker ? ['mailer'] : [])];
    this.members = names.map((name) => new Deployer(t, { manifests: (_, version) => this.manifests(version) }, name));
    [this.front, this.back] = this.members;
  }

  /** Applies one commit, which changes every member. */
  async apply(version: string, { brokenBack = false } = {}): Promise<void> {
    await this.t.kubectl.apply(this.manifests(version, brokenBack));
  }

  /** Waits until every member has ended a release and the pods that went are gone, and returns how each ended. */
  async untilEnded(): Promise<string[]> {
    const ended = ({ status }: Deployer) => status?.history?.[0] && !status.attempt;
    await waitFor('every release to end', () => this.members.every(ended), { seconds: 600 });
    await waitFor('one pod of each', async () => (await this.t.pods()).length === this.members.length, PATIENCE);
    return this.members.map(({ status }) => status!.history![0].result);
  }

  /** The kinds of call that the back end has had from another version, such as `v2 called v1`. */
  crossings(): string[] {
    return this.printed('crossed: ');
  }

  /** What the timers' calls have got since the install, such as `v2 got 200`. */
  timerCalls(): string[] {
    return this.printed('timer: ');
  }

  private printed(prefix: string): string[] {
    const pods = [...new Set(this.t.cluster.node.starts(this.t.namespace))];
    const lines = pods.flatMap((pod) => this.linesOf(pod).slice(this.earlier.get(pod)));
    return [
      ...new Set(lines.filter((line) => line.startsWith(prefix)).map((line) => line.slice(prefix.length))),
    ].sort();
  }

  private linesOf(pod: string): string[] {
    return this.t.cluster.node.logs(this.t.namespace, pod);
  }

  private manifests(version: string, brokenBack = false): KubernetesObject[] {
    return synth(this.t.namespace, (chart) => {
      const deploy = (name: string, script: string, env: Record<string, string>) => {
        const deployment = new kplus.Deployment(chart, `${name}-pods`, { metadata: { name }, replicas: 1 });
        const container = deployment.addContainer({
          image: 'node',
          args: ['--eval', script],
          ports: [{ name: 'http', number: 8080 }],
          readiness: kplus.Probe.fromHttpGet('/ready', { port: 8080 }),
        });
        for (const [key, value] of Object.entries({ VERSION: version, ...env })) {
          container.env.addVariable(key, kplus.EnvValue.fromValue(value));
        }
        return deployment;
      };
      const serve = (name: string, script: string, env: Record<string, string>) =>
        new CanaryService(chart, name, {
          deployment: deploy(name, script, env),
          serviceName: name,
          ports: [MeshPort.http(80, { targetPort: 'http' })],
          strategy: twoSteps(),
          checks: CHECKS,
          settleDelay: SETTLE_DELAY,
        });
      const calling = { BACK: this.backAddress };
      const services = [serve('front', CALLER, calling), serve('back', BACK, brokenBack ? { BROKEN: 'true' } : {})];
      const work = (name: string) =>
        new CanaryWorker(chart, name, {
          metadata: { name },
          deployment: deploy(name, CALLER, calling),
          strategy: twoSteps(),
        });
      const workers = this.options.worker ? [work('mailer')] : [];
      new ReleaseGroup(chart, 'shop', { services: [...services, ...workers], lanes: this.options.lanes });
    });
  }
}
