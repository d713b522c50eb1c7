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

  constructor(private readonly group: Group) {}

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

    const withResult = (result: Verdict['result']) => this.verdicts.filter((each) => each.result === result);
    const blame = (result: Verdict['result'], [culprit]: readonly MemberVerdict[]): Verdict => ({
      result,
      message: `${objectKey(culprit)}: ${culprit.message}`,
    });
    const isInnocent = (verdict: MemberVerdict) =>
      Number(members[this.verdicts.indexOf(verdict)].snapshot?.release.status.reason === MEMBER_FAILED);

    for (const result of ['Deleted', 'Superseded', 'Stalled'] as const) {
      if (withResult(result).length > 0) return blame(result, withResult(result));
    }
    if (this.verdicts.some(({ result }) => result === undefined)) return undefined;
    const rolledBack = withResult('RolledBack').sort((a, b) => isInnocent(a) - isInnocent(b));
    if (rolledBack.length > 0) return blame('RolledBack', rolledBack);
    const result = withResult('Promoted').length > 0 ? 'Promoted' : 'Unjudged';
    return { result, message: 'Every member is stable and at rest.' };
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

const retriesOf = ({ release }: Snapshot): number => release.status.group?.retries ?? 0;
