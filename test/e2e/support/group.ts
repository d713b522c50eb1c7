// A release group of a front end and a worker in one namespace, and an API in another.
import { Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import {
  CanaryService,
  CanaryWorker,
  MeshDefaults,
  type MeshDefaultsOptions,
  MeshPort,
  ReleaseGroup,
  Step,
  Strategy,
} from '../../../src';
import type { ReleaseStatus } from '../../../src/release/api/status';
import { startCli } from '../../cli/support';
import { type KubernetesObject, Scenario } from '../../cluster';
import { Deployer } from './deployer';
import { synth } from './synth';

export const MEMBERS = ['web', 'api', 'mailer'] as const;
export type Member = (typeof MEMBERS)[number];

/** One version for all, or some members' own. The others stay at `v1`. */
export type Commit = string | Partial<Record<Member, string>>;

export interface GroupOptions extends MeshDefaultsOptions {
  readonly inOrder?: boolean;
  readonly lanes?: boolean;
}

export const twoSteps = (duration: Duration) =>
  Strategy.steps([Step.weight(30, { duration }), Step.weight(60, { duration })]);

export class Group {
  static async prepare(t: Scenario, options: GroupOptions = {}): Promise<Group> {
    const far = await Scenario.open(t.cluster);
    t.defer(() => far.close());
    return new Group(t, far, options);
  }

  readonly web: Deployer;
  readonly api: Deployer;
  readonly mailer: Deployer;

  private constructor(
    private readonly t: Scenario,
    /** The API's namespace. */
    readonly far: Scenario,
    private readonly options: GroupOptions,
  ) {
    const app = { manifests: (_namespace: string, version: string) => this.manifests(version) };
    [this.web, this.api, this.mailer] = MEMBERS.map((name) => new Deployer(name === 'api' ? far : t, app, name));
  }

  /** Unless the options say otherwise, nothing judges the members, and their steps end only on an order. */
  manifests(commit: Commit): KubernetesObject[] {
    const { inOrder, lanes, ...defaults } = this.options;
    return synth(this.t.namespace, (chart) => {
      const strategy = twoSteps(Duration.hours(1));
      MeshDefaults.apply(chart, { checks: [], settleDelay: Duration.seconds(0), strategy, ...defaults });
      const services = MEMBERS.map((name) => {
        const deployment = new kplus.Deployment(chart, `${name}-deployment`, {
          metadata: { name, namespace: (name === 'api' ? this.far : this.t).namespace },
          replicas: name === 'mailer' ? 2 : 1,
        });
        deployment.addContainer({
          image: `workload:${typeof commit === 'string' ? commit : (commit[name] ?? 'v1')}`,
          ports: [{ name: 'http', number: 8080 }],
          readiness: kplus.Probe.fromHttpGet('/ready', { port: 8080 }),
        });
        if (name === 'mailer') return new CanaryWorker(chart, name, { deployment });
        const ports = [MeshPort.http(80, { targetPort: 'http' })];
        return new CanaryService(chart, name, { deployment, serviceName: name, ports });
      });
      new ReleaseGroup(chart, 'checkout', { services, inOrder, lanes });
    });
  }

  async install(): Promise<this> {
    await this.apply('v1');
    await this.untilStable('v1');
    return this;
  }

  /** Applies a commit, or only some of its objects. */
  async apply(commit: Commit, only: (object: KubernetesObject) => boolean = () => true): Promise<void> {
    await this.t.cluster.kubectl.apply(this.manifests(commit).filter(only));
  }

  untilStable(version: string, members: readonly Member[] = MEMBERS): Promise<ReleaseStatus[]> {
    return Promise.all(members.map((name) => this[name].untilStable(version)));
  }

  /** Waits until the clock of a step runs in all of these members. Steps count from 1. */
  untilStep(step: number, members: readonly Member[] = MEMBERS): Promise<ReleaseStatus[]> {
    const isAtStep = ({ attempt }: ReleaseStatus) =>
      attempt?.stage === 'Stepping' && attempt.step === step - 1 && attempt.clock.running;
    return Promise.all(members.map((name) => this[name].until(`${name} to reach step ${step}`, isAtStep)));
  }

  /** The images of the pods that exist, each once. */
  async images(): Promise<string[]> {
    const pods = [...(await this.t.pods()), ...(await this.far.pods())];
    return [...new Set(pods.map(({ spec }) => spec!.containers[0].image!))].sort();
  }

  /** Runs the command line in the front end's namespace. */
  run(...args: string[]) {
    const { child, done } = startCli([...args, '-n', this.t.namespace], {
      env: { KUBECONFIG: this.t.cluster.kubeconfig },
    });
    this.t.defer(() => child.kill());
    return done;
  }
}
