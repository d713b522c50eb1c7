// The command `wait`: it follows the revision that was just applied, of one release or of a group, to its verdict.
import { knownHold } from '../../release/guardrails/report';
import { markFailed } from '../exit';
import { print, printJson, safe, warn } from '../terminal';
import { Live } from './access/live';
import type { Session } from './access/session';
import { describeUnapplied, groupNameIn } from './group/members';
import { GroupFollower } from './group/verdict';
import { askedRevision, type Snapshot } from './snapshot';
import { Journal } from './status/watch';
import { duration } from './text';
import { type Verdict, verdictOn } from './verdict';

/**
 * How long a stall must last to count. The apply before `wait` may have mended its cause, such as a missing Service,
 * and the status would not show that yet.
 */
const STALL_GRACE_MILLIS = 3000;

export interface WaitOptions {
  readonly timeout: number;
  readonly output?: 'json';
}

export async function wait(session: Session, name: string, options: WaitOptions): Promise<void> {
  const group = groupNameIn(name);
  const { result } = await (group === undefined
    ? waitForRelease(session, name, options)
    : waitForGroup(session, group, options));
  if (result !== 'Promoted' && result !== 'Unjudged') markFailed();
}

async function waitForRelease(session: Session, name: string, { timeout, output }: WaitOptions): Promise<Verdict> {
  const live = await Live.start(session, name);
  const journal = new Journal(warn);
  let followed: { fingerprint: string; revision?: string } | undefined;

  const found = await untilVerdict(session, timeout, () => {
    const snapshot = live.snapshot(name);
    followed ??= snapshot?.deployment && {
      fingerprint: snapshot.deployment.fingerprint,
      revision: askedRevision(snapshot),
    };
    journal.note(snapshot ? [snapshot.release] : [], session.trouble);
    return verdictOn(followed?.fingerprint, snapshot);
  });

  const { result, message } = found ?? timedOut(timeout, describeHold(live.snapshot(name)));
  const revision = followed?.revision;
  if (output) printJson({ namespace: session.namespace, name, revision, result, message });
  else print(safe(`${result}: ${session.namespace}/${name}${revision ? `, revision ${revision}` : ''}. ${message}`));
  return { result, message };
}

async function waitForGroup(session: Session, name: string, { timeout, output }: WaitOptions): Promise<Verdict> {
  const { live, group: first } = await Live.startGroup(session, name);
  const journal = new Journal(warn);
  const follower = new GroupFollower(first);

  const found = await untilVerdict(session, timeout, () => {
    const members = live.members(follower.follow(live.group(first)));
    journal.note(
      members.flatMap(({ snapshot }) => snapshot?.release ?? []),
      session.trouble,
    );
    return follower.verdictOn(members);
  });

  const { group } = follower;
  const { revision } = group;
  const members = live.members(group);
  const why = describeUnapplied(group, members) ?? members.map(({ snapshot }) => describeHold(snapshot)).find(Boolean);
  const { result, message } = found ?? timedOut(timeout, why);
  if (output) printJson({ group: name, revision, result, message, members: follower.verdicts });
  else print(safe(`${result}: group/${name}, revision ${revision}. ${message}`));
  return { result, message };
}

function untilVerdict(
  session: Session,
  timeout: number,
  look: () => Verdict | undefined,
): Promise<Verdict | undefined> {
  const deadline = Date.now() + timeout;
  let stalledAt: number | undefined;
  return session.until(() => {
    const verdict = look();
    stalledAt = verdict?.result === 'Stalled' ? (stalledAt ?? Date.now()) : undefined;
    const mayRecover = stalledAt !== undefined && Date.now() < Math.min(deadline, stalledAt + STALL_GRACE_MILLIS);
    return mayRecover ? undefined : verdict;
  }, deadline);
}

function timedOut(timeout: number, why = 'The release goes on.'): Verdict {
  return { result: 'TimedOut', message: `There was no verdict in ${duration(timeout)}. ${why}` };
}

const describeHold = (snapshot?: Snapshot): string | undefined => knownHold(snapshot?.release.status.attempt)?.message;
