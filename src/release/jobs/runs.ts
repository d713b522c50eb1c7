// Starts Jobs and follows them to their end. A Job's name is stored before the Job is created, and its result before it
// is deleted, so a new leader neither starts it again nor misses how it ended.
import { hasFailed, isUnderWay, JOB_DEFAULTS, type JobRun } from '../../analysis/jobs';
import { fingerprint } from '../../core/fingerprint';
import { timestamp } from '../../core/time';
import { isWorker } from '../api/spec';
import type { AttemptContext, ReleaseContext } from '../context';
import type { Transition } from '../result';
import { pauseReport, updateAttempt } from '../stages/transitions';
import { environmentOf, isActive, type JobTest, jobTestsOf, occasionOf, runOf, whyCannotRun } from './tests';
import type { JobProgress, JobView } from './views';

/** A Job says nothing of a pod that cannot start, or whose sidecar outlives the test, so its pods are looked at. */
const LOOK_MILLIS = 5000;
/** The wait before the next Job doubles with each one that has had no verdict. */
const RETRY_SECONDS = { first: 5, longest: 600 };

/** Brings the record of each test up to date before a stage reads it, and starts the checks' Jobs. */
export function followJobs(current: ReleaseContext): Transition | undefined {
  const { attempt } = current.state;
  if (!attempt) return undefined;
  const context = { ...current, attempt };
  const tests = jobTestsOf(context.spec);
  const jobs = attempt.jobs?.filter((run) => tests.some(({ id }) => id === run.test));
  if (jobs?.length !== attempt.jobs?.length) return updateAttempt(context, { jobs });

  for (const test of tests) {
    const starts = test.type === 'check' && isActive(context, test) && isUnderTest(context);
    const next = follow(context, test) ?? (starts ? startIfDue(context, test) : undefined);
    if (next) return next;
  }
  return undefined;
}

/** Starts a Job for a test, unless one is under way, the test has its verdict, or it is too soon after the last. */
export function startIfDue(context: AttemptContext, test: JobTest): Transition | undefined {
  const { attempt, observed, effects, now } = context;
  const run = runOf(context, test) ?? {
    test: test.id,
    occasion: occasionOf(context),
    passed: false,
    runs: 0,
    failures: 0,
  };
  if (isUnderWay(run) || hasFailed(test.job, run) || (run.passed && !test.job.repeat)) return undefined;
  if (!isFenced(context) || pauseReport(context) || !effects.due(nextStart(context, run))) return undefined;

  const runs = run.runs + 1;
  const suffix = fingerprint(JSON.stringify([observed.release.name, attempt.id, test.id, runs, now]));
  const job = `${test.job.cronJob}-${suffix}`;
  return store(context, { ...run, runs, job, state: 'Starting', since: timestamp(now) });
}

export function timeoutOf({ job }: JobTest): number {
  return job.timeoutSeconds ?? JOB_DEFAULTS.timeoutSeconds;
}

/** A canary whose traffic is withheld for want of series is tested too, since a load test may bring the first. */
function isUnderTest({ attempt, canary }: AttemptContext): boolean {
  const { reason } = attempt.evidence?.withheld ?? {};
  return attempt.clock.running || ((reason === 'NoData' || reason === 'SourceError') && Boolean(canary?.available));
}

/** A worker has no Service through which a Job could reach the wrong pods. */
function isFenced({ attempt, target, canaryService }: AttemptContext): boolean {
  return isWorker(target) || canaryService?.fence === attempt.revision;
}

function nextStart({ attempt: { evidence } }: AttemptContext, { state, since, setbacks = 0 }: JobRun): number {
  // The proxies must have learnt of a fence that was put back.
  const settled = evidence?.refencing ? Infinity : Date.parse(evidence?.notBefore ?? timestamp(0));
  if (since === undefined || state === 'Stopped') return settled;
  const seconds = Math.min(RETRY_SECONDS.first * 2 ** setbacks, RETRY_SECONDS.longest);
  return Math.max(settled, Date.parse(since) + seconds * 1000);
}

function follow(context: AttemptContext, test: JobTest): Transition | undefined {
  const run = runOf(context, test);
  if (!run) return undefined;
  if (!isActive(context, test)) return isUnderWay(run) ? store(context, { ...run, state: 'Stopped' }) : undefined;
  const occasion = occasionOf(context);
  if (run.occasion !== occasion) {
    const state = isUnderWay(run) || run.state === 'Passed' ? 'Stopped' : run.state;
    return store(context, { ...run, occasion, passed: false, state });
  }
  if (!isUnderWay(run)) return undefined;

  if (!isFenced(context)) {
    const how = `was stopped, because Service ${context.target.canaryService} reached the stable pods too`;
    return conclude(context, run, { state: 'Inconclusive', how });
  }
  const job = context.observed.jobs?.find(({ name, deleting }) => name === run.job && !deleting);
  if (job) {
    return run.state === 'Starting' ? store(context, { ...run, state: 'Running' }) : watch(context, test, run, job);
  }
  if (run.state === 'Running') return conclude(context, run, { state: 'Inconclusive', how: 'was deleted' });
  return create(context, test, run);
}

function create(context: AttemptContext, test: JobTest, run: JobRun): Transition | undefined {
  const { observed, effects, now } = context;
  if (effects.due(endOf(test, run))) return timeOut(context, test, run);
  const cause = whyCannotRun(context, test);
  if (cause) return noteObstacle(context, run, cause.message);

  const { namespace, name: release } = observed.release;
  const { cronJob } = test.job;
  const [name, timeoutSeconds, env] = [run.job ?? '', timeoutOf(test), environmentOf(context)];
  const about = { namespace, name, release, cronJob, timeoutSeconds, env };
  const answer = effects.ask('startJob', about, (last) => (last === undefined ? now : last + LOOK_MILLIS));
  return answer?.error === undefined ? undefined : noteObstacle(context, run, answer.error);
}

function watch(context: AttemptContext, test: JobTest, run: JobRun, job: JobView): Transition | undefined {
  const { effects, now } = context;
  const end = endOf(test, run);
  const next = (last?: number) => (last === undefined ? now : Math.min(last + LOOK_MILLIS, end));
  const answer = effects.ask('job', { namespace: job.namespace, ...job.facts }, next);
  if (!answer) return undefined;
  const progress = answer.value;
  if (progress && progress.state !== 'Pending' && progress.state !== 'Running') {
    return conclude(context, { ...run, obstacle: undefined }, progress);
  }
  // Only a look from after the timeout can end it, since the Job may have passed while no controller ran.
  if (answer.at >= end) return timeOut(context, test, run, answer.error);
  if (progress?.state === 'Running') return noteObstacle(context, run, undefined);
  return progress?.obstacle ? noteObstacle(context, run, progress.obstacle) : undefined;
}

export function endOf(test: JobTest, { since = '' }: JobRun): number {
  return Date.parse(since) + timeoutOf(test) * 1000;
}

function timeOut(context: AttemptContext, test: JobTest, run: JobRun, error?: string): Transition {
  const what = run.obstacle || run.state === 'Starting' ? 'start' : 'end';
  const why = run.obstacle ?? (error && `its pods cannot be read: ${error}`);
  const how = `did not ${what} within ${timeoutOf(test)}s${why ? `: ${why}` : ''}`;
  return conclude(context, run, { state: 'Inconclusive', how });
}

function noteObstacle(context: AttemptContext, run: JobRun, given?: string): Transition | undefined {
  const obstacle = given?.slice(0, 400).replace(/\.$/, '');
  if (obstacle === run.obstacle) return undefined;
  const troubledSince = obstacle || run.setbacks ? (run.troubledSince ?? timestamp(context.now)) : undefined;
  return store(context, { ...run, obstacle, troubledSince });
}

type Ending = Exclude<JobProgress, { state: 'Pending' | 'Running' }>;

function conclude(context: AttemptContext, run: JobRun, ending: Ending): Transition {
  const since = timestamp(context.now);
  const { state } = ending;
  const judged = { ...run, state, since, obstacle: undefined, setbacks: undefined, troubledSince: undefined };
  if (state === 'Passed') return store(context, { ...judged, passed: true, result: `Job ${run.job} passed` });

  const result = `Job ${run.job} ${ending.how}`;
  const next: JobRun =
    ending.state === 'Failed'
      ? { ...judged, passed: false, failures: run.failures + 1, logs: ending.logs, othersRun: ending.othersRun }
      : { ...run, state, since, setbacks: (run.setbacks ?? 0) + 1, troubledSince: run.troubledSince ?? since };
  const event = { type: 'Warning', reason: `Job${state}`, message: `${result}.` } as const;
  return { ...store(context, { ...next, result }), event };
}

function store(context: AttemptContext, run: JobRun): Transition {
  const others = (context.attempt.jobs ?? []).filter(({ test }) => test !== run.test);
  return updateAttempt(context, { jobs: [...others, run] });
}
