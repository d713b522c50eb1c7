// The commands `freeze` and `thaw`. They annotate the Lease of each controller concerned, and wait for its receipt.
import { describeError } from '../../core/errors';
import { timestamp } from '../../core/time';
import { hasCode, orNothing } from '../../kube/client';
import type { Lease } from '../../kube/lease';
import { LEASES, NAMESPACES, objectKey, pathOf } from '../../kube/resources';
import {
  describeFreeze,
  freezeAnnotation,
  freezesIn,
  isHeeded,
  isInForce,
  type OrderedFreeze,
  outlasts,
} from '../../release/api/freezes';
import { CONTROLLER_LABEL } from '../../release/api/names';
import { Failure, markFailed, UsageError } from '../exit';
import { print, printJson, safe, warn } from '../terminal';
import { INSTALL_CONTROLLER, type Session } from './access/session';
import { type Controller, findControllers } from './doctor/facts';
import { controllersOf, watches } from './doctor/findings';
import { LEAVING_CLASS } from './leave/plan';
import { duration } from './text';

export interface ThawOptions {
  readonly controllerNamespace?: string;
  readonly timeout: number;
  readonly output?: 'json';
}

export interface FreezeOptions extends ThawOptions {
  readonly reason: string;
  /** In milliseconds. */
  readonly for?: number;
}

/** What has come of the order at one controller. */
interface Result {
  readonly controller: string;
  /** Why it is not known to heed the order. */
  readonly problem?: string;
  /** The freezes that its Lease holds afterwards. */
  readonly freezes: readonly OrderedFreeze[];
}

export async function freeze(session: Session, options: FreezeOptions): Promise<void> {
  const { namespace } = session;
  const { reason } = options;
  if (reason.trim() === '') throw new UsageError('--reason must not be blank');
  if (options.for === 0) throw new UsageError('--for must be longer than 0s');
  await requireNamespace(session);
  const [controllers, by] = await Promise.all([controllersFor(session, options), session.userName()]);
  const unheeded = await releasesOfOthers(session, controllers);

  const now = Date.now();
  const order = { reason, by, at: timestamp(now), until: options.for ? timestamp(now + options.for) : undefined };
  const standing = controllers.flatMap(({ leaseAnnotations }) => freezesIn(leaseAnnotations));
  const longer = standing.find((other) => outlasts(other, { ...order, namespace: namespace || undefined }));
  if (longer) throw new Failure(`this would end a freeze early, so nothing was changed. ${describeFreeze(longer)}`);
  const results = await tellAll(session, controllers, JSON.stringify(order), options);
  const done = `${describeFreeze({ namespace: namespace || undefined, ...order })} Rollbacks still run.`;
  report(session, options, results, unheeded, [done]);
}

export async function thaw(session: Session, options: ThawOptions): Promise<void> {
  const { namespace } = session;
  const controllers = await controllersFor(session, options);
  const results = await tellAll(session, controllers, null, options);

  const what = namespace ? `namespace ${namespace}` : 'the cluster';
  const wasFrozen = controllers.some(
    ({ leaseAnnotations }) => leaseAnnotations?.[freezeAnnotation(namespace)] !== undefined,
  );
  const remaining = results
    .flatMap(({ freezes }) => freezes)
    .filter((other) => isInForce(other, Date.now()) && (!namespace || !other.namespace))
    .map((other) => `Another freeze still holds. ${describeFreeze(other)}`);
  const done = wasFrozen ? `The freeze of ${what} has ended.` : `No freeze was ordered for ${what}.`;
  report(session, options, results, [], [done, ...new Set(remaining)]);
}

/** A misspelt namespace must not pass for a frozen one. */
async function requireNamespace(session: Session): Promise<void> {
  const { namespace } = session;
  if (!namespace) return;
  const isMissing = await session.get(NAMESPACES, '', namespace).then((found) => !found, orNothing(403));
  if (isMissing) throw new UsageError(`there is no namespace ${JSON.stringify(namespace)}`);
}

async function controllersFor(session: Session, { controllerNamespace = '' }: ThawOptions): Promise<Controller[]> {
  const all = await findControllers(session, controllerNamespace).catch((error: unknown) => {
    if (controllerNamespace || !hasCode(error, 403)) throw error;
    throw new UsageError('you may not look for controllers in all namespaces; pass --controller-namespace');
  });
  const concerned = all.filter((controller) => !session.namespace || watches(controller, session.namespace));
  if (concerned.length > 0) return concerned;
  if (all.length > 0) throw new Failure(`no controller watches ${session.where}, so nothing was changed`);
  throw new Failure(`no controller was found, so nothing was changed. ${INSTALL_CONTROLLER}`);
}

/** A sentence for each release that none of these controllers takes, and that their freeze therefore does not hold. */
async function releasesOfOthers(session: Session, controllers: readonly Controller[]): Promise<string[]> {
  return (await session.releases())
    .map(({ metadata }) => ({ ...metadata, controllerClass: metadata.labels?.[CONTROLLER_LABEL] }))
    .filter((release) => release.controllerClass !== LEAVING_CLASS)
    .filter((release) => controllersOf(release, { controllers }).length === 0)
    .map((release) => `Release ${objectKey(release)} is not frozen, since its controller was not found.`);
}

/** One controller that cannot be told does not keep the others from it. */
function tellAll(
  session: Session,
  controllers: readonly Controller[],
  value: string | null,
  { timeout }: ThawOptions,
): Promise<Result[]> {
  return Promise.all(
    controllers.map(async (each) => {
      const controller = objectKey(each);
      try {
        const lease = await tell(session, each, value, timeout);
        const late = `has not confirmed it in ${duration(timeout)}, and heeds it once a replica of this version leads`;
        return { controller, problem: lease ? undefined : late, freezes: freezesIn(lease?.metadata.annotations) };
      } catch (error) {
        const why = hasCode(error, 404) ? 'it has never led, and so has no Lease' : describeError(error);
        return { controller, problem: `was not told: ${why}`, freezes: [] };
      }
    }),
  );
}

/** Resolves with the Lease once it has the leader's receipt, or with nothing when the time is up. */
async function tell(
  session: Session,
  { settings }: Controller,
  value: string | null,
  timeout: number,
): Promise<Lease | undefined> {
  const path = pathOf(LEASES, settings.lease.namespace, settings.lease.name);
  await session.client.call(path, {
    method: 'PATCH',
    headers: { 'content-type': 'application/merge-patch+json' },
    query: { fieldManager: 'cdk8s-mesh-freeze' },
    body: { metadata: { annotations: { [freezeAnnotation(session.namespace)]: value } } },
  });
  return session.until(async () => {
    const lease = await session.client.call<Lease>(path);
    return isHeeded(lease.metadata.annotations) ? lease : undefined;
  }, Date.now() + timeout);
}

function report(
  { namespace }: Session,
  { output }: ThawOptions,
  results: readonly Result[],
  unheeded: readonly string[],
  done: readonly string[],
): void {
  const heededBy = results.filter(({ problem }) => !problem).map(({ controller }) => controller);
  const problems = [
    ...results.flatMap(({ controller, problem }) => (problem ? `Controller ${controller} ${problem}.` : [])),
    ...unheeded,
  ];
  const confirmed = heededBy.length > 0 ? [`Confirmed by ${heededBy.join(', ')}.`] : [];
  const lines = problems.length > 0 ? [...problems, ...confirmed, 'Run "cdk8s-mesh doctor".'] : [...done, ...confirmed];
  if (output) printJson({ namespace: namespace || undefined, heededBy, problems, message: lines.join(' ') });
  else if (problems.length > 0) lines.forEach((line) => warn(line));
  else print(lines.map((line) => safe(line)).join('\n'));
  if (problems.length > 0) markFailed();
}
