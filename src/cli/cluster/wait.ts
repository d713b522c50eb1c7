import { markFailed } from '../exit';
import { print, printJson, safe, warn } from '../terminal';
import { Live } from './access/live';
import type { Session } from './access/session';
import { askedRevision } from './snapshot';
import { Journal } from './status/journal';
import { duration } from './text';
import { type Verdict, verdictOn } from './verdict';

/**
 * The apply may have mended what stalled the release, such as a missing Service, and nothing in the status would show
 * that yet.
 */
const STALL_GRACE_MILLIS = 3000;

export interface WaitOptions {
  readonly timeout: number;
  readonly output?: 'json';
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
    return stalledAt !== undefined && Date.now() < Math.min(deadline, stalledAt + STALL_GRACE_MILLIS)
      ? undefined
      : verdict;
  }, deadline);

  const { result, message }: Verdict = found ?? {
    result: 'TimedOut',
    message: `There was no verdict in ${duration(timeout)}. The release goes on.`,
  };
  const revision = followed?.revision;
  if (output) printJson({ namespace: session.namespace, name, revision, result, message });
  else print(safe(`${result}: ${session.namespace}/${name}${revision ? `, revision ${revision}` : ''}. ${message}`));
  if (result !== 'Promoted' && result !== 'Unjudged') markFailed();
}
