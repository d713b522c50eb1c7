import { addresseeOf } from '../../../src/cli/cluster/group/addressee';
import { groupAmong, updated } from '../../../src/cli/cluster/group/members';
import { GroupFollower } from '../../../src/cli/cluster/group/verdict';
import { templateText } from '../../../src/release/template';
import { ago, attempt, deployment, release, revisionOf, snapshot, STABLE, template } from './fixtures';
import { failure, list, RELEASES, Server } from './server';

const NAMES = ['web', 'api'];
const specAt = (revision = 'r2', members: object[] = NAMES.map((name) => ({ name }))) => ({
  group: { name: 'checkout', revision, members },
});
const GROUP = { name: 'checkout', revision: 'r2', members: NAMES.map((name) => ({ namespace: 'shop', name })) };

/** Each member as the version that its Deployment asks for, its status, and the revision of the group that it has. */
type State = [version: string, status?: object, revision?: string];
const members = (...states: State[]) =>
  states.map(([version, status, revision = 'r2'], i) => {
    const own = release({ group: { revision, retries: 0 }, ...status }, { name: NAMES[i], spec: specAt(revision) });
    const seen = snapshot(version, own);
    return {
      ...GROUP.members[i],
      snapshot: { ...seen, deployment: { ...seen.deployment!, group: `checkout/${revision}` } },
    };
  });

const outcome = (result: string, secondsAgo: number) => ({ history: [{ result, endedAt: ago(secondsAgo) }] });
const unchanged: State = ['v1'];
const behind: State = ['v1', {}, 'r1'];
const stepping = (more = {}, reason = 'Stepping'): State => [
  'v2',
  { phase: 'Progressing', reason, attempt: attempt('v2', more) },
];
const waiting = stepping({}, 'WaitingForMember');
const promoted = (secondsAgo = 5): State => {
  const stable = { ...STABLE, revision: revisionOf('v2'), template: templateText(template('v2')) };
  return ['v2', { phase: 'Promoted', stable, ...outcome('Promoted', secondsAgo) }];
};
const rejected = (reason: string, more = {}): State => [
  'v2',
  { phase: 'RolledBack', reason, message: reason, rejected: { revision: revisionOf('v2'), reason }, ...more },
];

test.each<[string, State[], string | undefined]>([
  ['all are promoted', [promoted(), promoted()], 'Promoted'],
  ['one has not changed', [unchanged, promoted()], 'Promoted'],
  ['none was ever judged', [unchanged, unchanged], 'Unjudged'],
  ['one is still under way', [promoted(), stepping()], undefined],
  ['one is still at the commit before', [promoted(), behind], undefined],
  ['one has yet to roll back', [rejected('CheckFailed'), stepping()], undefined],
  ['all are rolled back', [rejected('MemberFailed'), rejected('CheckFailed')], 'RolledBack'],
  [
    'a rollback is of the commit before',
    [unchanged, rejected('CheckFailed', { group: { revision: 'r1', retries: 0 } })],
    undefined,
  ],
  [
    'a retry has reached only one',
    [['v1', { group: { revision: 'r2', retries: 1 } }], rejected('MemberFailed')],
    undefined,
  ],
  ['one is stalled', [['v2', { phase: 'Stalled', attempt: attempt('v2') }], behind], 'Stalled'],
])('the verdict where %s', (_name, states, result) => {
  expect(new GroupFollower(GROUP).verdictOn(members(...states))?.result).toBe(result);
});

test('a rollback is blamed on the member that failed', () => {
  const verdict = new GroupFollower(GROUP).verdictOn(members(rejected('MemberFailed'), rejected('CheckFailed')));
  expect(verdict?.message).toBe('shop/api: CheckFailed');
});

test('the rest of a commit supersedes nothing, and the next commit does', () => {
  const follower = new GroupFollower(GROUP);
  const looks = [members(waiting, behind), members(stepping(), stepping()), members(stepping(), ['v3', {}, 'r3'])];
  expect(looks.map((look) => follower.verdictOn(look)?.result)).toEqual([undefined, undefined, 'Superseded']);
});

test.each<[any, State[], string]>([
  ['promote', [waiting, stepping()], 'api'],
  ['promote', [stepping(), stepping({ awaitingApproval: true })], 'api'],
  ['resume', [stepping(), stepping({ paused: true })], 'api'],
  ['abort', [promoted(), stepping()], 'api'],
  ['abort', [promoted(), rejected('Aborted')], 'api'],
  ['abort', [promoted(900), promoted(5)], 'api'],
  ['retry', [rejected('MemberFailed'), rejected('CheckFailed')], 'api'],
  ['pause', [stepping(), unchanged], 'web'],
  ['abort', [stepping({ stage: 'Waiting' }, 'Frozen'), waiting], 'api'],
])('%s goes to the member that it is meant for (%#)', (verb, states, name) => {
  expect(addresseeOf(verb, GROUP, members(...states)).release.name).toBe(name);
});

test('promote --full goes to the changed member that has no replicas', () => {
  const [web, api] = members(stepping({ stage: 'Waiting' }, 'WaitingForMember'), ['v2']);
  api.snapshot.deployment.replicas = 0;
  expect(addresseeOf('promote-full', GROUP, [web, api]).release.name).toBe('api');
});

test('a commit is followed only once it has reached a member', () => {
  const follower = new GroupFollower({ ...GROUP, revision: 'r1' });
  expect(follower.verdictOn(members(promoted(), promoted()))).toBeUndefined();
  follower.follow(GROUP);
  expect(follower.verdictOn(members(promoted(), promoted()))?.result).toBe('Promoted');
  expect(follower.follow({ ...GROUP, revision: 'r3' }).revision).toBe('r2');
});

test("another team's group of the same name is not taken for it", () => {
  const managedFields = [{ manager: 'kubectl', time: ago(5) }];
  const other = release({}, { name: 'theirs', spec: specAt('r9', [{ name: 'theirs' }]), managedFields });
  expect(updated(GROUP, [other, release({}, { spec: specAt('r3') })])).toEqual({ ...GROUP, revision: 'r3' });
});

test.each<[any, State[], string]>([
  ['abort', [promoted(900), ['v1', outcome('RolledBack', 5)]], 'has no release under way'],
  ['abort', [promoted(), behind], 'has not been applied to shop/api'],
  ['promote', [promoted(), promoted()], 'has no release under way'],
  ['retry', [stepping(), stepping()], 'has no revision that was rolled back'],
])('%s strikes no earlier release (%#)', (verb, states, message) => {
  expect(() => addresseeOf(verb, GROUP, members(...states))).toThrow(message);
});

test('a former member that was not pruned does not say what the group is', () => {
  const appliedAgo = (seconds: number) => [{ manager: 'kubectl', time: ago(seconds) }];
  const former = release({}, { name: 'api', spec: specAt('r1'), managedFields: appliedAgo(900) });
  const current = release({}, { spec: specAt('r2', [{ name: 'web' }]), managedFields: appliedAgo(5) });
  expect(groupAmong([former, current], 'checkout')?.members).toEqual([{ namespace: 'shop', name: 'web' }]);
});

describe('with a member that does not exist', () => {
  let server: Server;
  beforeAll(async () => {
    server = await new Server().listen();
    const web = deployment('v1');
    web.metadata.annotations = { 'cdk8s-mesh.dev/group': 'checkout/r2' };
    Object.assign(server.replies, {
      [RELEASES]: list(release({}, { spec: specAt() })),
      [`${RELEASES}/web`]: release({}, { spec: specAt() }),
      [`${RELEASES}/api`]: failure(404, 'NotFound', 'not found'),
      '/apis/apps/v1/namespaces/shop/deployments': list(web),
    });
  });
  afterAll(() => server.close());

  test.each([
    ['status group/checkout', 0, 'shop/api  Its release does not exist.'],
    ['status group/cart', 2, 'there is no group "cart" in namespace shop; it has checkout'],
    ['status group/checkout -A', 2, "use -n with any member's namespace"],
    ['wait group/checkout --timeout 1s', 1, 'Revision r2 has not been applied to shop/api.'],
    ['abort group/checkout --revision r1', 1, 'group checkout is at revision r2, not "r1"'],
    ['restart group/checkout', 2, 'restart each by its name'],
    ['leave web --dry-run', 0, 'The rest of group checkout then starts no release'],
    ['doctor', 1, 'Group checkout can start no release without shop/api.'],
  ])(
    '%s',
    async (command, code, text) => {
      const result = await server.run(...command.split(' '));
      expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(text)]);
    },
    120_000,
  );
});
