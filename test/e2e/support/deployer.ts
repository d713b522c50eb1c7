import { ORDER_ANNOTATION } from '../../../src/release/api/names';
import type { Verb } from '../../../src/release/api/orders';
import type { Phase, ReleaseStatus } from '../../../src/release/api/status';
import { type KubernetesObject, type Scenario, waitFor } from '../../cluster';

export interface CanaryRelease {
  readonly metadata: { readonly name: string; readonly generation: number; readonly finalizers?: string[] };
  readonly status: ReleaseStatus;
}

/** An app with one `CanaryService`, in any version. */
export interface Versions {
  /** Applies with an unforced server-side apply. */
  readonly serverSide?: boolean;
  manifests(namespace: string, version: string): KubernetesObject[];
}

/** A whole release takes a few minutes on a busy machine. */
export const PATIENCE = { seconds: 240 };

/** Drives one app's releases as its user would, and keeps every status that the controller writes. */
export class Deployer {
  readonly history: ReleaseStatus[] = [];
  private latest?: CanaryRelease;

  /** @param name Needed only where the namespace holds several releases. */
  constructor(
    protected readonly t: Scenario,
    protected readonly app: Versions,
    private readonly name?: string,
  ) {
    t.follow<CanaryRelease>('CanaryRelease', (releases) => {
      const release = releases.find(({ metadata }) => metadata.name === name) ?? (name ? undefined : releases[0]);
      this.latest = release;
      if (release?.status) this.history.push(release.status);
    });
  }

  get status(): ReleaseStatus | undefined {
    return this.latest?.status;
  }

  manifests(version: string): KubernetesObject[] {
    return this.app.manifests(this.t.namespace, version);
  }

  /** Applies a version, of this app or of a variant of it. */
  async apply(version: string, app: Versions = this.app): Promise<void> {
    await this.t.kubectl.apply(
      app.manifests(this.t.namespace, version),
      ...(this.app.serverSide ? ['--server-side'] : []),
    );
  }

  /**
   * Gives an order about the revision that the status speaks of, and waits until the controller has carried it out and
   * removed it.
   */
  async order(verb: Verb, step?: number): Promise<void> {
    const before = this.status?.order?.at;
    const text = [verb, this.status?.revision, step].join(' ').trim();
    await this.t.kubectl.run('annotate', 'canaryreleases', this.name ?? '--all', `${ORDER_ANNOTATION}=${text}`);
    const { order } = await this.until(
      `the order to ${verb} to be taken`,
      (status) => status.order?.cleared && status.order.at !== before,
    );
    if (!order?.accepted) throw new Error(`the order to ${verb} was refused: ${order?.message}`);
  }

  /** Ends the step that the release is in. */
  endStep(): Promise<void> {
    return this.order('promote', this.status!.attempt!.step + 1);
  }

  untilReason(reason: string): Promise<ReleaseStatus> {
    return this.until(`the reason ${reason}`, (status) => status.reason === reason);
  }

  /** The weights that the status has held, in order. */
  weights(): number[] {
    return this.history.map(({ weight = 0 }) => weight).filter((weight, i, all) => weight !== all[i - 1]);
  }

  /** When the controller decided to move all traffic, in epoch milliseconds. */
  switchedAt(): number {
    const switching = this.history.find(({ attempt }) => attempt?.stage === 'Switching');
    if (!switching?.attempt) throw new Error('no revision has been given all traffic');
    return Date.parse(switching.attempt.clock.since);
  }

  /** Waits for a status that speaks of the latest spec. */
  until(what: string, test: (status: ReleaseStatus) => unknown, patience = PATIENCE): Promise<ReleaseStatus> {
    return waitFor(
      what,
      () => {
        const { metadata, status } = this.latest ?? {};
        return status && status.observedGeneration === metadata?.generation && Boolean(test(status)) && status;
      },
      patience,
    );
  }

  untilPhase(phase: Phase): Promise<ReleaseStatus> {
    return this.until(`the phase ${phase}`, (status) => status.phase === phase);
  }

  /** Waits until a version is stable and the release is at rest. A rollback that ends first is an error. */
  async untilStable(version: string): Promise<ReleaseStatus> {
    const before = this.status?.rejected?.revision;
    const status = await this.until(
      `${version} to be stable`,
      ({ phase, stable, rejected }) =>
        (phase === 'RolledBack' && rejected?.revision !== before) ||
        ((phase === 'Stable' || phase === 'Promoted') && stable!.template.includes(`:${version}"`)),
    );
    if (status.phase === 'RolledBack') throw new Error(`${version} was rolled back: ${status.message}`);
    return status;
  }
}
