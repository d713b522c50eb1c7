// A release of the model cluster whose controller may run Jobs.
import type { ReleaseSpec } from '../../../src/release/api/spec';
import { decide } from '../../../src/release/decide';
import type { JobProgress, JobRequest, JobView } from '../../../src/release/jobs/views';
import { Run } from './run';
import { World } from './world';

export interface ModelJob extends JobRequest {
  readonly createdAt: number;
  /** The route's weight when it was created. */
  readonly weight: number;
  kept?: boolean;
  deleted?: boolean;
}

export class JobsRun extends Run {
  /** Every Job that was ever created. */
  readonly jobs: ModelJob[] = [];
  templates?: { name: string; suspended: boolean; podLabels: object }[] = ['smoke', 'load'].map((name) => ({
    name,
    suspended: true,
    podLabels: {},
  }));
  /** Why the API server refuses a Job, if it does. */
  refusal?: string;
  seconds = 10;
  ending = (_job: ModelJob): JobProgress => ({ state: 'Passed' });
  progress = (job: ModelJob): JobProgress =>
    this.world.now < job.createdAt + this.seconds * 1000 ? { state: 'Running' } : this.ending(job);

  constructor(spec: Partial<ReleaseSpec>, cluster = World.running()) {
    super(cluster, { checks: [], ...spec });
    this.decide = (given, status, observed, now) => {
      const jobs = this.templates && this.live().map(viewOf);
      return decide(given, status, { ...observed, jobs, jobTemplates: this.templates as never }, now);
    };
    const { source, world } = this;
    this.source = (query: any) => {
      if (query.kind === 'job') return this.progress(this.named(query.about.uid));
      if (query.kind !== 'startJob') return source(query);
      if (this.refusal) throw new Error(this.refusal);
      if (!this.live().some(({ name }) => name === query.about.name)) {
        this.jobs.push({ ...query.about, createdAt: world.now, weight: world.route.weight });
      }
      return { started: true };
    };
    const apply = world.apply.bind(world);
    world.apply = (change) => {
      if (change.op === 'keepJob') return (this.named(change.job.name).kept = true);
      if (change.op === 'deleteJob') return (this.named(change.job.name).deleted = true);
      return apply(change);
    };
  }

  live = () => this.jobs.filter(({ deleted }) => !deleted);
  untilJobs = (count: number) => this.until(() => this.jobs.length >= count);
  /** Each Job's CronJob, and the step and weight that it was told. */
  told = () => this.jobs.map(({ cronJob, env }) => `${cronJob} ${env.RELEASE_STEP} ${env.CANARY_WEIGHT}`);

  private named = (name: string) => this.jobs.findLast((job) => job.name === name)!;
}

function viewOf({ namespace, name, createdAt, kept = false }: ModelJob): JobView {
  const facts = { uid: name, selector: {}, containers: ['test'], completions: 1, complete: false };
  return { namespace, name, resourceVersion: '1', createdAt, deleting: false, kept, keepSeconds: 60, facts };
}
