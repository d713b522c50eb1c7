import { askedRevision } from '../../../src/cli/cluster/snapshot';
import { verdictOn } from '../../../src/cli/cluster/verdict';
import { templateText } from '../../../src/release/template';
import { attempt, release, revisionOf, snapshot, STABLE, template } from './fixtures';

const rejected = (version) => ({ phase: 'RolledBack', rejected: { revision: revisionOf(version) } });
const stalled = (version) => ({ phase: 'Stalled', attempt: attempt(version) });
const promoted = {
  phase: 'Promoted',
  stable: { ...STABLE, revision: revisionOf('v2'), template: templateText(template('v2')) },
};

test.each([
  ['a template that was stable from the start is not called promoted', 'v1', release(), 'Unjudged'],
  ['a promotion is a success', 'v2', release(promoted), 'Promoted'],
  ['a rollback is a failure', 'v2', release(rejected('v2')), 'RolledBack'],
  ['a stall is a failure', 'v2', release(stalled('v2')), 'Stalled'],
  ['a release that is being deleted is a failure', 'v1', release({}, { deletionTimestamp: 'now' }), 'Deleted'],
  ['an earlier promotion says nothing', 'v3', release(promoted), undefined],
  ['an earlier rollback says nothing', 'v3', release(rejected('v2')), undefined],
  ['nor does it of a revert', 'v1', release(rejected('v2')), undefined],
  ['an earlier stall says nothing', 'v3', release(stalled('v2')), undefined],
  ['a status of an earlier spec says nothing', 'v1', release({ observedGeneration: 1 }), undefined],
  [
    'a rollback with a retry on its way says nothing',
    'v2',
    release(rejected('v2'), { annotations: { 'cdk8s-mesh.dev/order': 'retry x' } }),
    undefined,
  ],
  ['a pause says nothing', 'v2', release({ phase: 'Paused', attempt: attempt('v2') }), undefined],
])('%s', (_name, version, object, result) => {
  expect(verdictOn(revisionOf(version), snapshot(version, object))?.result).toBe(result);
});

test('a revision that was reverted is superseded, although the release is ready', () => {
  expect(verdictOn(revisionOf('v2'), snapshot('v1'))?.result).toBe('Superseded');
});

test("an order names the Deployment's revision, even before the status does", () => {
  expect([askedRevision(snapshot('v1')), askedRevision(snapshot('v2'))]).toEqual(['adopted', revisionOf('v2')]);
});
