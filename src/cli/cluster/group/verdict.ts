// Follows one commit of a group for `wait`, until its members have a common verdict.
import { objectKey } from '../../../kube/resources';
import { MEMBER_FAILED } from '../../../release/group/round';
import { askedRevision, type Snapshot } from '../snapshot';
import { type Verdict, verdictOn } from '../verdict';
import { type Address, type Group, isApplied, type Member } from './members';

export type MemberVerdict = Address & Partial<Verdict> & { readonly revision?: string };

export class GroupFollower {
  /** What each member came to at the last look. */
  public verdicts: MemberVerdict[] = [];
  /** Each member's template, from the moment at which the commit reached it. */
  private readonly fingerprints = new Map<string, string | undefined>();

  constructor(public group: Group) {}

  /** In mid-sync the releases may still name the commit before, so the group is not fixed until one member has it. */
  public follow(latest: Group): Group {
    if (this.fingerprints.size === 0) this.group = latest;
    return this.group;
  }

  public verdictOn(members: readonly Member[]): Verdict | undefined {
    const snapshots = members.flatMap(({ snapshot }) => snapshot ?? []);
    const retries = Math.max(0, ...snapshots.map(retriesOf));
    this.verdicts = members.map((member) => {
      const { namespace, name, snapshot } = member;
      const verdict = this.verdictOnMember(member);
      // A retry reaches the other members a moment after the one that was given it.
      const outdated = verdict?.result === 'RolledBack' && snapshot && retriesOf(snapshot) < retries;
      return { namespace, name, revision: snapshot && askedRevision(snapshot), ...(!outdated && verdict) };
    });

    // A member that was rolled back for another's sake only repeats that one's cause.
    const innocent = snapshots.filter(({ release }) => release.status.reason === MEMBER_FAILED);
    return combine(
      this.verdicts,
      innocent.map(({ release }) => objectKey(release)),
    );
  }

  private verdictOnMember(member: Member): Verdict | undefined {
    const { snapshot } = member;
    const key = objectKey(member);
    const applied = isApplied(this.group, member);
    if (applied && !this.fingerprints.has(key)) this.fingerprints.set(key, snapshot?.deployment?.fingerprint);
    if (!this.fingerprints.has(key)) return undefined;
    if (snapshot?.deployment && !applied) return { result: 'Superseded', message: 'Another commit has been applied.' };
    return verdictOn(this.fingerprints.get(key), snapshot);
  }
}

/** A rollback counts only once it has ended in all members, so that a pipeline finds the group at rest. */
function combine(verdicts: readonly MemberVerdict[], innocent: readonly string[]): Verdict | undefined {
  const blame = (result: Verdict['result']): Verdict | undefined => {
    const failed = verdicts.filter((each) => each.result === result);
    const culprit = failed.find((each) => !innocent.includes(objectKey(each))) ?? failed.at(0);
    return culprit && { result, message: `${objectKey(culprit)}: ${culprit.message}` };
  };
  const interrupted = blame('Deleted') ?? blame('Superseded') ?? blame('Stalled');
  if (interrupted) return interrupted;
  if (verdicts.some(({ result }) => result === undefined)) return undefined;
  const result = verdicts.some((each) => each.result === 'Promoted') ? 'Promoted' : 'Unjudged';
  return blame('RolledBack') ?? { result, message: 'Every member is stable and at rest.' };
}

const retriesOf = ({ release }: Snapshot): number => release.status.group?.retries ?? 0;
