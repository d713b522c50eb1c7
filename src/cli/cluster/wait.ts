// The command `wait`: it follows the revision that the Deployment asks for until its release has a verdict.
import { knownHold } from '../../release/guardrails/report';
import { markFailed } from '../exit';
import { print, printJson, safe, warn } from '../terminal';
import { Live } from './access/live';
import type { Session } from './access/session';
import { askedRevision, isCurrent, type Snapshot } from './snapshot';
import { Journal } from './status/watch';
import { duration } from './text';

/**
 * How long a stall must last to count. The apply before `wait` may have mended its cause, such as a missing Service,
 * and the status would not show that yet.
 */
const STALL_GRACE_MILLIS = 3000;

export interface WaitOptions {
  readonly timeout: number;
  readonly output?: 'json';
}

export interface Verdict {
  readonly result: 'Promoted' | 'Unjudged' | 'RolledBack' | 'Stalled' | 'Superseded' | 'Deleted' | 'TimedOut';
  readonly message: string;
}

export async function wait(session: Session, name: string, { timeout, output }: WaitOptions): Promise<void> {
  const deadline = Date.now() + timeout;
  const live = await Live.start(session, name);
  const journal = new Journal(warn);
  let followed: { fingerprint: string; revision?: string } | undefined;
  let stalledAt: number | undefined;

  const found = await session.until(() => {
    const snapshot = live.snapshot(name);
    followed ??= snapshot?.deployment && {
      fingerprint: snapshot.deployment.fingerprint,
      revision: askedRevision(snapshot),
    };
    journal.note(snapshot ? [snapshot.release] : [], session.trouble);
    const verdict = verdictOn(followed?.fingerprint, snapshot);
    stalledAt = verdict?.result === 'Stalled' ? (stalledAt ?? Date.now()) : undefined;
    const mayRecover = stalledAt !== undefined && Date.now() < Math.min(deadline, stalledAt + STALL_GRACE_MILLIS);
    return mayRecover ? undefined : verdict;
  }, deadline);

  const held = knownHold(live.snapshot(name)?.release.status.attempt);
  const { result, message }: Verdict = found ?? {
    result: 'TimedOut',
    message: `There was no verdict in ${duration(timeout)}. ${held?.message ?? 'The release goes on.'}`,
  };
  const revision = followed?.revision;
  if (output) printJson({ namespace: session.namespace, name, revision, result, message });
  else print(safe(`${result}: ${session.namespace}/${name}${revision ? `, revision ${revision}` : ''}. ${message}`));
  if (result !== 'Promoted' && result !== 'Unjudged') markFailed();
}

/**
 * What has come of the template with this fingerprint, if anything has. A status can be about an earlier revision even
 * at the latest generation, since a restart changes the Deployment alone, so every verdict has to name this one.
 */
export function verdictOn(fingerprint: string | undefined, snapshot?: Snapshot): Verdict | undefined {
  if (!snapshot || snapshot.release.deleting) return { result: 'Deleted', message: 'The release was deleted.' };
  const { release, deployment } = snapshot;
  const { phase, message = '', stable, rejected, attempt, order } = release.status;
  const revision = askedRevision(snapshot);
  if (deployment && deployment.fingerprint !== fingerprint) {
    return { result: 'Superseded', message: `Revision ${revision} has taken its place.` };
  }
  const orderPending = release.order !== undefined && !(order?.text === release.order && !order.cleared);
  if (!isCurrent(release) || orderPending) return undefined;

  if (phase === 'Stalled') {
    return !attempt || attempt.revision === revision ? { result: 'Stalled', message } : undefined;
  }
  if (revision === undefined) return undefined;
  if (phase === 'RolledBack' && rejected?.revision === revision) return { result: 'RolledBack', message };
  if (stable?.revision !== revision) return undefined;
  if (phase === 'Stable') return { result: 'Unjudged', message };
  return phase === 'Promoted' ? { result: 'Promoted', message } : undefined;
}
