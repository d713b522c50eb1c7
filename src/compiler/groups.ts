// Checks the app's release groups, and writes each into the releases of its members.
import { quote } from '../core/findings';
import { groupBy } from '../core/manifests';
import { GroupSpec, MAX_MEMBERS } from '../release/api/group';
import { Address } from '../routers/traffic/model';
import { digest, isDnsLabel } from '../routers/traffic/names';
import { Report, ReportAt } from '../routers/traffic/problems';
import { AppIntent, DeploymentManifest, GroupIntent, ReleaseIntent } from './intent';

/** A group that has no faults, and whose members have releases. */
export interface Group {
  readonly owner: string;
  readonly spec: GroupSpec;
  readonly members: readonly Member[];
}

/** A service or a worker, by the address of its `CanaryRelease`. */
export interface Member extends Address {
  readonly owner: string;
  readonly deployment: DeploymentManifest;
  readonly release: ReleaseIntent;
}

export function resolveGroups(app: AppIntent, reportAt: ReportAt): Group[] {
  const workloads = new Map(workloadsOf(app).map((workload) => [workload.owner, workload]));
  const groupOf = new Map<string, string>();
  const groups = (app.groups ?? []).flatMap((intent): Group[] => {
    const problems: Parameters<Report>[] = [];
    const report: Report = (...problem) => problems.push(problem);
    const members = intent.members.flatMap(({ owner }) => workloads.get(owner) ?? []);
    checkSettings(intent, report);
    checkClusters(intent, report);
    // A group outside any cluster's charts is compiled for every cluster, and its members may be in another.
    const elsewhere = intent.members.some(({ cluster }) => cluster !== undefined) && members.length === 0;
    if (problems.length === 0 && !elsewhere) checkKnown(intent, members, report);
    checkExclusive(intent, groupOf, report);
    checkMembers(members, report);
    for (const problem of problems) reportAt(intent.owner)(...problem);
    if (problems.length > 0 || !members[0]?.release.enabled) return [];
    return [{ owner: intent.owner, spec: specOf(intent, members), members }];
  });
  checkNames(groups, reportAt);
  return groups;
}

/** The app with each group's spec in the releases of its members. */
export function withGroups(app: AppIntent, groups: readonly Group[]): AppIntent {
  const specs = new Map(groups.flatMap(({ spec, members }) => members.map(({ owner }) => [owner, spec])));
  const join = <T extends { owner: string; release?: ReleaseIntent }>(workload: T): T => {
    const group = specs.get(workload.owner);
    return group ? { ...workload, release: { ...workload.release, group } } : workload;
  };
  return { ...app, services: app.services.map(join), workers: app.workers?.map(join) };
}

function workloadsOf({ services, workers = [] }: AppIntent): Member[] {
  const released = services.flatMap(({ owner, name, namespace, release, workload: { deployment } }) =>
    release && deployment ? [{ owner, name, namespace, release, deployment }] : [],
  );
  return [...released, ...workers];
}

function specOf({ name, inOrder, lanes }: GroupIntent, members: readonly Member[]): GroupSpec {
  // A group within one namespace does not name it, so that it still works after a tool has moved it to another.
  const spread = members.some(({ namespace }) => namespace !== members[0].namespace);
  const group = {
    name,
    members: members.map((member) => ({ name: member.name, namespace: spread ? member.namespace : undefined })),
    mode: inOrder ? ('InOrder' as const) : undefined,
    lanes: lanes || undefined,
  };
  return { ...group, revision: digest([group, members.map(({ deployment }) => deployment.spec?.template)]) };
}

function checkSettings({ name, members, inOrder, lanes }: GroupIntent, report: Report): void {
  if (!isDnsLabel(name)) {
    report(
      'invalid-name',
      name,
      `${quote(name)} cannot name a group`,
      'set groupName to at most 63 lower-case letters, digits and inner hyphens',
    );
  }
  if (members.length === 0 || members.length > MAX_MEMBERS) {
    report(
      'invalid-group',
      members.length,
      `the group has ${members.length} members`,
      `list 1 to ${MAX_MEMBERS} services and workers in services`,
    );
  }
  if (inOrder && lanes) {
    report(
      'invalid-group',
      'lanes',
      'lanes join the canaries of the members, but members that go in order never have canaries at the same time',
      'leave out lanes or inOrder',
    );
  }
}

function checkClusters({ owner, cluster, members }: GroupIntent, report: Report): void {
  const [first, ...others] = cluster === undefined ? members : [...members, { owner, cluster }];
  const other = others.find((each) => each.cluster !== first.cluster);
  if (!other) return;
  const where = (name?: string) => (name === undefined ? 'every cluster' : `cluster ${quote(name)}`);
  report(
    'invalid-group',
    other.cluster,
    `${quote(first.owner)} is for ${where(first.cluster)} and ${quote(other.owner)} for ${where(other.cluster)}, ` +
      'but a controller sees only its own cluster',
    'make a group for each cluster, from the charts of that cluster',
  );
}

function checkKnown(intent: GroupIntent, found: readonly Member[], report: Report): void {
  for (const { owner } of intent.members.filter((member) => !found.some((each) => each.owner === member.owner))) {
    report('invalid-group', owner, `${quote(owner)} has been removed from the app`, 'remove it from the group too');
  }
}

/** @param groupOf The path of each member's group so far, by the member's path. */
function checkExclusive(intent: GroupIntent, groupOf: Map<string, string>, report: Report): void {
  for (const { owner } of intent.members) {
    const earlier = groupOf.get(owner);
    if (earlier === undefined) {
      groupOf.set(owner, intent.owner);
    } else if (earlier === intent.owner) {
      report('invalid-group', owner, `${quote(owner)} is listed twice`, 'list it once');
    } else {
      report(
        'invalid-group',
        owner,
        `${quote(owner)} is already a member of ${quote(earlier)}, and cannot follow the verdicts of two groups`,
        'merge the groups, or keep it in one of them',
      );
    }
  }
}

function checkMembers(members: readonly Member[], report: Report): void {
  const off = members.find(({ release }) => !release.enabled);
  const on = members.find(({ release }) => release.enabled);
  if (off && on) {
    report(
      'invalid-group',
      off.owner,
      `releases are switched off for ${quote(off.owner)}, so it would roll out at once and not with ${quote(on.owner)}`,
      'switch releases on or off for all members, or take it out of the group',
    );
  }
  const unplaced = members.find(({ namespace }) => namespace === undefined);
  const placed = members.find(({ namespace }) => namespace !== undefined);
  if (unplaced && placed) {
    report(
      'namespace-required',
      unplaced.owner,
      `${quote(unplaced.owner)} states no namespace, so ${quote(placed.owner)} could not find it`,
      'set the namespace of its chart',
    );
  }
}

/** A name and any one namespace stand for a group, so a chart can be used once for each stage with the same name. */
function checkNames(groups: readonly Group[], reportAt: ReportAt): void {
  for (const namesakes of groupBy(groups, ({ spec }) => spec.name).values()) {
    for (const [i, { owner, spec, members }] of namesakes.entries()) {
      const namespaces = new Set(members.map(({ namespace }) => namespace));
      const rival = namesakes.slice(0, i).find((each) => each.members.some((m) => namespaces.has(m.namespace)));
      if (!rival) continue;
      reportAt(owner)(
        'invalid-group',
        spec.name,
        `${quote(rival.owner)} is named ${quote(spec.name)} too, and both have members in one namespace`,
        'set groupName on one of them',
      );
    }
  }
}
