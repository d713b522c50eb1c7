// Many services with an Istio route each, which are released in three steps.
import { ApiObject, Chart, Duration, Testing } from 'cdk8s';
import { CanaryService, Check, Strategy } from '../../src';
import type { ReleaseStatus } from '../../src/release/api/status';
import { waitFor } from '../../test/cluster/host/wait';
import { type Api, type Kind, pathOf } from '../../test/cluster/kubernetes/api';
import type { KubernetesObject } from '../../test/cluster/kubernetes/types';

export const STEPS_SECONDS = 30;
export const NAMESPACE = 'fleet';
const PATIENCE = { seconds: 900 };
const APPLIERS = 8;
/** How many services are synthesized at a time, while the cluster works on the ones before. */
const BATCH = 250;

export interface Plan {
  readonly stepSeconds: number;
  readonly checks: Check[];
  /** Of every service but the first, which has four. */
  readonly replicas: number;
}

/** The workload that Flagger and Argo Rollouts were measured on. */
export const UNJUDGED: Plan = { stepSeconds: STEPS_SECONDS / 3, checks: [], replicas: 1 };
export const JUDGED: Plan = { stepSeconds: 60, checks: Check.defaults(), replicas: 1 };

type Manifest = KubernetesObject & { kind: Kind; metadata: { name: string }; spec: object };
type Release = KubernetesObject & { metadata: { name: string; generation: number }; status?: ReleaseStatus };
type Route = KubernetesObject & { metadata: { name: string }; spec: { http: { route: { weight: number }[] }[] } };

export const nameOf = (index: number): string => `service-${index}`;

const weightOf = ({ spec }: Route): number => spec.http[0].route[1].weight ?? 0;

function manifests(indexes: readonly number[], version: string, { stepSeconds, checks, replicas }: Plan): Manifest[] {
  const chart = new Chart(Testing.app(), 'fleet', { namespace: NAMESPACE });
  for (const index of indexes) {
    const name = nameOf(index);
    const labels = { app: name };
    const containers = [{ name: 'main', image: `idle:${version}`, ports: [{ name: 'http', containerPort: 8080 }] }];
    const template = { metadata: { labels }, spec: { containers } };
    const spec = { replicas: index === 0 ? 4 : replicas, selector: { matchLabels: labels }, template };
    new CanaryService(chart, name, {
      deployment: new ApiObject(chart, `${name}-deployment`, {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name },
        spec,
      }),
      serviceName: name,
      strategy: Strategy.linear({ stepWeight: 10, maxWeight: 30, interval: Duration.seconds(stepSeconds) }),
      checks,
      settleDelay: Duration.seconds(0),
    });
  }
  return Testing.synth(chart);
}

async function inParallel<T>(items: readonly T[], width: number, work: (item: T) => Promise<unknown>): Promise<void> {
  const next = items.values();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const item of next) await work(item);
    }),
  );
}

export class Fleet {
  /** When each service was first seen with a weight, and then promoted. */
  private readonly weighted = new Map<string, number>();
  private readonly promoted = new Map<string, number>();
  private releases: readonly Release[] = [];
  private routes: readonly Route[] = [];

  constructor(
    private readonly api: Api,
    private readonly plan: Plan,
  ) {
    const note = (times: Map<string, number>, { metadata: { name } }: Release | Route) =>
      times.has(name) || times.set(name, Date.now());
    void api.follow<Route>(pathOf('VirtualService', NAMESPACE), (routes) => {
      this.routes = routes;
      routes.filter((route) => weightOf(route) > 0).forEach((route) => note(this.weighted, route));
    });
    void api.follow<Release>(pathOf('CanaryRelease', NAMESPACE), (releases) => {
      this.releases = releases;
      releases.filter(({ status }) => status?.phase === 'Promoted').forEach((release) => note(this.promoted, release));
    });
  }

  /** The canary's weight in each service's route. */
  weights(): Map<string, number> {
    return new Map(this.routes.map((route) => [route.metadata.name, weightOf(route)]));
  }

  async install(services: number): Promise<void> {
    await this.api.create('Namespace', { metadata: { name: NAMESPACE } });
    const start = Date.now();
    for (let first = 0; first < services; first += BATCH) {
      const indexes = Array.from({ length: Math.min(BATCH, services - first) }, (_, i) => first + i);
      await inParallel(manifests(indexes, 'v1', this.plan), APPLIERS, (object) => this.api.create(object.kind, object));
    }
    const stable = () => this.releases.filter(({ status }) => status?.phase === 'Stable').length;
    await waitFor('every service to be stable', () => stable() === services, PATIENCE);
    console.log(`        installed in ${Math.round((Date.now() - start) / 1000)} s`);
  }

  /** Sends what an apply would, and returns when it began. */
  async apply(indexes: readonly number[], version: string): Promise<number> {
    const changed = manifests(indexes, version, this.plan).filter(
      ({ kind }) => kind === 'Deployment' || kind === 'CanaryRelease',
    );
    const start = Date.now();
    await inParallel(indexes, APPLIERS, async (index) => {
      for (const { kind, spec } of changed.filter(({ metadata }) => metadata.name === nameOf(index))) {
        await this.api.patch(pathOf(kind, NAMESPACE, nameOf(index)), { spec });
      }
    });
    return start;
  }

  /**
   * For each service, the seconds from the start of the apply to its first weight, and to its promotion with the old
   * pods gone.
   */
  async release(indexes: readonly number[]): Promise<{ weighted: number[]; done: number[] }> {
    const start = await this.apply(indexes, 'v2');
    await waitFor('the promotions', () => indexes.every((index) => this.promoted.has(nameOf(index))), PATIENCE);
    const since = (times: Map<string, number>) =>
      indexes.map((index) => ((times.get(nameOf(index)) ?? NaN) - start) / 1000);
    return { weighted: since(this.weighted), done: since(this.promoted) };
  }
}
