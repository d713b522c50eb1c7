// Which revisions of a group belong together. The manifests say so: every member's release and Deployment name the same
// revision of the group once a commit has been wholly applied.
import { fingerprint } from '../../core/fingerprint';
import type { GroupSpec } from '../api/group';
import type { GroupStatus, Round } from '../api/group-status';
import type { ReleaseSpec } from '../api/spec';
import type { Cause, ReleaseStatus } from '../api/status';
import { type ReleaseContext, wants } from '../context';
import type { MemberView } from '../observed';
import type { Report } from '../result';
import { failureOfMember, liveRound, memberKey, unawarePeer } from './round';

/** The reason of a member that waits for another which is on its way. */
export const WAITING_FOR_MEMBER = 'WaitingForMember';
const INCOMPLETE = 'GroupIncomplete';

type NewRound = Pick<Round, 'id' | 'number' | 'revision' | 'participants'>;

/** What a member's new revision can do: take part in a round, wait, or share the fate of a rejected revision. */
export type Lineup =
  | { readonly kind: 'round'; readonly round: NewRound }
  | { readonly kind: 'wait'; readonly report: Report }
  | { readonly kind: 'rejected'; readonly cause: Cause };

export function memberKeys({ members }: GroupSpec, ownNamespace: string): string[] {
  return members.map(({ name, namespace = ownNamespace }) => memberKey({ namespace, name }));
}

/** The other releases whose statuses a release reads: its group's, and the participants of its last round. */
export function relatedKeys(release: Pick<MemberView, 'namespace' | 'name' | 'spec' | 'status'>): string[] {
  const { namespace, spec, status } = release;
  const members = spec.group ? memberKeys(spec.group, namespace) : [];
  const participants = status.group?.round?.participants.map(({ member }) => member) ?? [];
  return [...new Set([...members, ...participants])].filter((key) => key !== memberKey(release));
}

/** What the Deployments of a commit carry in their annotation. */
export function commitOf({ group }: ReleaseSpec): string | undefined {
  return group && `${group.name}/${group.revision}`;
}

/** The members of the group in order, this one too, each with its view if the controller has one. */
export function membersOf(context: ReleaseContext): { key: string; view?: MemberView }[] {
  const { spec, state, observed, deployment, stable } = context;
  const status = { ...state, observedGeneration: observed.release.generation };
  const views = [{ ...observed.release, spec, status, deployment, stable }, ...(observed.group ?? [])];
  const keys = spec.group ? memberKeys(spec.group, observed.release.namespace) : [];
  return keys.map((key) => ({ key, view: views.find((view) => memberKey(view) === key) }));
}

/** What is missing of the commit that this member has, if anything. */
export function unapplied(context: ReleaseContext): string | undefined {
  const { spec, deployment, observed } = context;
  const commit = commitOf(spec);
  if (deployment?.group !== commit) return 'Its Deployment and its CanaryRelease are from different commits';
  const members = membersOf(context);
  if (commit && !members.some(({ key }) => key === memberKey(observed.release))) return 'It is not among the members';
  const missing = members.filter(({ view }) => !view || view.deleting);
  if (missing.length > 0) return `This controller sees no CanaryRelease ${listed(missing)}`;
  const other = members.filter(
    ({ view }) => view && (commitOf(view.spec) !== commit || view.deployment?.group !== commit),
  );
  return other.length > 0 ? `The manifests of ${listed(other)} are from another commit` : undefined;
}

function listed(members: readonly { readonly key: string }[]): string {
  const shown = members.slice(0, 5).map(({ key }) => key);
  return shown.join(', ') + (members.length > shown.length ? ` and ${members.length - shown.length} more` : '');
}

/** Nothing for a release that is in no group. */
export function lineUp(context: ReleaseContext): Lineup | undefined {
  const { spec, deployment, observed } = context;
  const { group } = spec;
  const name = group?.name ?? deployment?.group?.split('/')[0];
  if (name === undefined) return undefined;
  const lacking = unapplied(context);
  if (lacking || !group) {
    const message = `Waiting until all of group ${name} has been applied. ${lacking}.`;
    return { kind: 'wait', report: { phase: 'Progressing', reason: INCOMPLETE, message, stallsAs: INCOMPLETE } };
  }

  const members = membersOf(context).flatMap(({ view }) => view ?? []);
  const index = members.findIndex((member) => memberKey(member) === memberKey(observed.release));
  const together = group.mode !== 'InOrder';
  const cause = rejectionInGroup(context);
  if (cause) return { kind: 'rejected', cause };

  const awaited =
    members.find((member, i) => i !== index && isUnderWay(member)) ??
    neededMembers(context).find((member) => !isSettled(member) && !(together && isLinedUp(member))) ??
    unawarePeer(context)?.view;
  if (!awaited) {
    return { kind: 'round', round: roundOf(group, together ? members.filter(isLinedUp) : [members[index]]) };
  }
  const report = waitingFor(awaited, `Waiting for ${memberKey(awaited)} of group ${name}.`);
  // A member without an attempt has no deadline that would end this wait.
  const isUnbounded = !awaited.status.attempt && report.phase === 'Progressing';
  return { kind: 'wait', report: isUnbounded ? { ...report, stallsAs: WAITING_FOR_MEMBER } : report };
}

/** The members whose revisions this one's may count on: all others, or in order those before it. */
function neededMembers(context: ReleaseContext): MemberView[] {
  const members = inTurn(membersOf(context));
  const index = members.findIndex(({ key }) => key === memberKey(context.observed.release));
  const needed = members.filter((_, i) => (context.spec.group?.mode === 'InOrder' ? i < index : i !== index));
  return needed.flatMap(({ view }) => view ?? []);
}

/** A revert goes the other way round, since the later members count on what it takes from the earlier ones. */
function inTurn<M extends { readonly view?: MemberView }>(members: M[]): M[] {
  const changed = members.flatMap(({ view }) => (view && !wantsStable(view) ? view : []));
  return changed.length > 0 && changed.every(isReverting) ? [...members].reverse() : members;
}

/** Whether it asks for a template that was stable before the stable one first was. A revert of a revert does not. */
function isReverting({ status: { stable, formerTemplates = [] }, deployment }: MemberView): boolean {
  if (!stable || !deployment) return false;
  const earlier = formerTemplates.slice(formerTemplates.lastIndexOf(fingerprint(stable.template)) + 1);
  return earlier.some((former) => wants(deployment, former));
}

/** Why a revision that this member's may count on has been rolled back, if one has. */
export function rejectionInGroup(context: ReleaseContext): Cause | undefined {
  return neededMembers(context)
    .map((member) => rejectionOf(context, member))
    .find(Boolean);
}

/** A wait for another member has no deadline of its own. It is stalled or paused when that member is. */
export function waitingFor({ status }: MemberView, message: string): Report {
  const reason = WAITING_FOR_MEMBER;
  const { phase } = status;
  // Two members can wait for each other for a moment, and must not quote each other without end.
  const isStopped = status.reason !== reason && (phase === 'Stalled' || phase === 'Paused');
  if (!isStopped) return { phase: 'Progressing', reason, message };
  return { phase, reason, message: `${message} It says: ${status.message}`, warning: phase === 'Stalled' };
}

/** A rejection that the member has yet to reconsider, after a new commit or a retry, does not count. */
function rejectionOf({ state }: ReleaseContext, member: MemberView): Cause | undefined {
  const { deployment } = member;
  const { rejected, group } = member.status;
  const isCurrent = (record?: GroupStatus) =>
    record?.revision === state.group?.revision && record?.retries === state.group?.retries;
  // A revision that was taken back by hand is missing from the commit just as a rejected one is.
  const failure = isCurrent(group?.round) ? group?.round?.failure : undefined;
  if (failure?.final && isSettled(member)) return failureOfMember(failure);
  if (!rejected || !deployment || !wants(deployment, rejected.revision) || !isCurrent(group)) return undefined;
  return failureOfMember({ member: memberKey(member), ...rejected });
}

function isUnderWay({ status: { attempt } }: MemberView): boolean {
  return attempt?.purpose === 'Canary' && attempt.stage !== 'Waiting';
}

/** Whether the member has nothing to release. One that this commit has installed must have a pod, or want none. */
function isSettled(member: MemberView): boolean {
  const { status, deployment } = member;
  if (!wantsStable(member) || status.attempt?.purpose === 'Canary') return false;
  const installed = status.group?.installed;
  const isOld = installed && installed.revision === status.stable?.revision && installed.commit !== deployment?.group;
  return Boolean(status.stable?.served || deployment?.replicas === 0 || isOld);
}

function wantsStable({ status, deployment, stable }: MemberView): boolean {
  return deployment !== undefined && status.stable !== undefined && wants(deployment, status.stable.revision, stable);
}

function isLinedUp({ status: { attempt }, deployment }: MemberView): boolean {
  return attempt?.stage === 'Waiting' && deployment !== undefined && wants(deployment, attempt.revision);
}

/** Every participant comes to the same round from the same statuses, whichever of them have stored it already. */
function roundOf({ revision }: GroupSpec, members: readonly MemberView[]): NewRound {
  const participants = members.map((each) => ({
    member: memberKey(each),
    revision: each.status.attempt?.revision ?? '',
  }));
  const number = Math.max(...members.map(({ status }) => nextNumber(status)));
  return { id: fingerprint(JSON.stringify([revision, number, participants])), number, revision, participants };
}

function nextNumber(status: ReleaseStatus): number {
  return liveRound(status)?.number ?? (status.group?.round?.number ?? 0) + 1;
}
