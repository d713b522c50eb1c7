// The commands that give a release an order, such as `promote` and `abort`, and `restart`.
import { orNothing } from '../../kube/client';
import { DEPLOYMENTS, pathOf } from '../../kube/resources';
import { type DeploymentObject, deploymentView } from '../../kube/views';
import { orderAnnotations, parseOrder, type Verb } from '../../release/api/orders';
import type { OrderReceipt } from '../../release/api/status';
import { wants } from '../../release/context';
import { Failure, markFailed, UsageError } from '../exit';
import { print, printJson, safe, warn } from '../terminal';
import { Live } from './access/live';
import type { Session } from './access/session';
import { addresseeOf } from './group/addressee';
import { type Address, groupNameIn } from './group/members';
import { askedRevision, type Snapshot } from './snapshot';
import { duration } from './text';

export interface OrderOptions {
  readonly revision?: string;
  readonly step?: number;
  readonly reason?: string;
  readonly timeout: number;
  readonly output?: 'json';
}

interface Addressee extends Address {
  readonly live: Live;
  /** Set where the user has named it. */
  readonly revision?: string;
  readonly group?: string;
}

/** Gives an order, and waits for its receipt. */
export async function order(session: Session, target: string, verb: Verb, options: OrderOptions): Promise<void> {
  const [addressee, by] = await Promise.all([findAddressee(session, target, verb, options), session.userName()]);
  const { live, namespace, name, group } = addressee;
  const current = () => existing(live, name, namespace);
  const { reason } = options;
  const deadline = Date.now() + options.timeout;
  // The status may still speak of the revision before, and an abort of that one would undo the last promotion.
  const revision = addressee.revision ?? askedRevision(current()) ?? current().release.status.revision;
  if (revision === undefined) throw new Failure(`release ${name} has no revision yet`);
  const text = [verb, revision, options.step].join(' ').trim();
  if (parseOrder(text)?.revision !== revision) {
    throw new UsageError(`${JSON.stringify(revision)} is no revision; "cdk8s-mesh status" shows them`);
  }

  const annotate = (annotations: object) =>
    live.releases.merge(current().release, { metadata: { annotations } }).catch(orNothing(409));
  const given = await session.until(() => {
    const { order: pending, status } = current().release;
    const last = status.order;
    // Until the controller has seen an order gone, it takes the same words for the same order.
    const busy = pending !== undefined || (last?.text === text && !last.cleared);
    return busy ? undefined : annotate(orderAnnotations(text, { by, reason }));
  }, deadline);
  if (!given) {
    throw new Failure(
      `an earlier order to release ${name} has not been carried out, so none was given; run "cdk8s-mesh doctor"`,
    );
  }

  const findReceipt = (): OrderReceipt | undefined => {
    const { order: receipt } = current().release.status;
    return receipt?.text === text && receipt.at !== given.status.order?.at ? receipt : undefined;
  };
  // An order that stayed on the release would be carried out whenever a controller comes back.
  const withdraw = async (): Promise<OrderReceipt | 'withdrawn' | undefined> => {
    const late = findReceipt();
    if (late) return late;
    if (current().release.order !== text) return 'withdrawn';
    return (await annotate(orderAnnotations())) ? 'withdrawn' : undefined;
  };
  const receipt =
    (await session.until(findReceipt, deadline)) ?? (await session.until(withdraw, Date.now() + options.timeout));
  if (typeof receipt !== 'object') {
    const fate = receipt ? 'it was withdrawn' : 'it still stands';
    throw new Failure(
      `no controller took the order "${text}" in ${duration(options.timeout)}, and ${fate}; run "cdk8s-mesh doctor"`,
    );
  }

  const { accepted, message } = receipt;
  if (options.output) printJson({ group, namespace, name, verb, revision, by, reason, accepted, message });
  else if (accepted) print(safe(group ? `${namespace}/${name}, for group ${group}: ${message}` : message));
  else warn(`The order "${text}" was refused. ${message}`);
  if (!accepted) markFailed();
}

/** For a group, `--revision` is the group's, and one of its members takes the order. */
async function findAddressee(session: Session, target: string, verb: Verb, options: OrderOptions): Promise<Addressee> {
  const { revision } = options;
  const groupName = groupNameIn(target);
  if (groupName === undefined) {
    return { live: await Live.start(session, target), namespace: session.namespace, name: target, revision };
  }
  const { live, group } = await Live.startGroup(session, groupName);
  if (revision !== undefined && revision !== group.revision) {
    throw new Failure(`group ${group.name} is at revision ${group.revision}, not ${JSON.stringify(revision)}`);
  }
  const { namespace, name } = addresseeOf(verb, group, live.members(group)).release;
  return { live, namespace, name, group: group.name };
}

/** Changes the template as `kubectl rollout restart` does, which refuses a paused Deployment. */
export async function restart(session: Session, name: string, { output }: Pick<OrderOptions, 'output'>): Promise<void> {
  if (groupNameIn(name) !== undefined) {
    throw new UsageError('a restart changes no code, so the members need not go together; restart each by its name');
  }
  const snapshot = existing(await Live.start(session, name), name, session.namespace);
  const { release, deployment } = snapshot;
  const { namespace } = release;
  const { target } = release.spec;
  const { rejected } = release.status;
  if (!deployment) throw new Failure(`Deployment ${target.deployment} does not exist`);
  if (!deployment.paused && !deployment.underPolicy) {
    throw new Failure(
      `Deployment ${deployment.name} is not paused, so Kubernetes would restart it unjudged; apply its manifest again`,
    );
  }
  if (release.spec.group && askedRevision(snapshot) !== release.status.stable?.revision) {
    throw new Failure(
      `the template of Deployment ${deployment.name} has not been promoted, so a restart would release all of group ` +
        `${release.spec.group.name} again; wait for the verdict, or after a rollback retry or revert the commit`,
    );
  }
  const stamped = await session.client.call<DeploymentObject>(pathOf(DEPLOYMENTS, namespace, deployment.name), {
    method: 'PATCH',
    headers: { 'content-type': 'application/merge-patch+json' },
    query: { fieldManager: 'cdk8s-mesh-restart' },
    body: {
      spec: {
        template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': new Date().toISOString() } } },
      },
    },
  });
  const revision = deploymentView(stamped).fingerprint;
  if (rejected && wants(deployment, rejected.revision)) {
    warn(`This is the template of revision ${rejected.revision}, which was rolled back.`);
  }
  const hint = `Follow it with: cdk8s-mesh wait ${name} -n ${namespace}`;
  if (output) printJson({ namespace, name, revision });
  else print(`Deployment ${deployment.name} asks for revision ${revision}. ${hint}`);
}

function existing(live: Live, name: string, namespace: string): Snapshot {
  const snapshot = live.snapshot(name, namespace);
  if (!snapshot) throw new Failure(`release ${name} has been deleted`);
  return snapshot;
}
