// The API server must refuse what the controller would stall on, and store all that the controller works with. No pod
// runs here, so the control plane is enough.
import { isDeepStrictEqual } from 'node:util';
import { CRD_NAME, CRD_SPEC } from '../../src/release/api/crd';
import { API_VERSION, FINALIZER, KIND } from '../../src/release/api/names';
import { pathOf, waitFor } from '../cluster';
import { isIsolated } from '../cluster/host/isolation';
import { Workspace } from '../cluster/host/workspace';
import { type ControlPlane, startControlPlane } from '../cluster/kubernetes/control-plane';
import { History } from '../release/model/history';
import { BAD_SPECS, BEYOND_THE_CRD, GOOD_SPECS, problemsWith, specWith } from '../release/specs';

jest.setTimeout(10 * 60_000);

const RELEASES = pathOf(KIND, 'default');
const [VERSION] = CRD_SPEC.versions;
const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

let workspace: Workspace;
let plane: ControlPlane;

const release = (name: string, change: object) => ({
  apiVersion: API_VERSION,
  kind: KIND,
  metadata: { name, namespace: 'default' },
  spec: specWith(change),
});

/** Why the API server refuses a spec, if it does. */
function refusalOf(change: object): Promise<string | undefined> {
  return plane.api.post(`${RELEASES}?dryRun=All&fieldValidation=Strict`, release('trial', change)).then(
    () => undefined,
    (error: Error) => error.message,
  );
}

/** Client-side apply copies the whole CRD into an annotation, so this also shows that it fits there. */
async function applyCrd(schema: object): Promise<void> {
  const spec = { ...CRD_SPEC, versions: [{ ...VERSION, schema }] };
  await plane.kubectl.apply([
    { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name: CRD_NAME }, spec },
  ]);
}

// The objects are stored before the CRD has its rules, as they are before an upgrade.
beforeAll(async () => {
  if (!isIsolated()) throw new Error('run "npm test -- e2e/schema", which gives the cluster a network namespace');
  workspace = await Workspace.create();
  plane = await startControlPlane(workspace);
  await applyCrd({ openAPIV3Schema: ANYTHING });
  await waitFor('the CRD to be served', async () => !(await refusalOf({})));
  for (const [i, change] of GOOD_SPECS.entries()) await plane.api.post(RELEASES, release(`good-${i}`, change));
  await applyCrd(VERSION.schema);
  await waitFor('the rules to apply', async () => (await refusalOf({ minRequests: 0 }))?.includes('422'));
});

afterAll(async () => {
  await workspace?.stop();
  workspace?.remove();
});

test.each(BAD_SPECS.map(([change, field, problem]) => [field, problem, change] as const))(
  'the API server refuses %s where the validator says: %s (%#)',
  async (field, problem, change) => {
    expect(problemsWith(change)).toEqual([expect.stringContaining(problem)]);
    const refusal = await refusalOf(change);
    expect(refusal).toContain('answered 422');
    expect(refusal).toContain(`${field}: `);
    expect(refusal).not.toContain('hunter2');
  },
);

test.each(GOOD_SPECS)('the API server and the validator accept a good spec (%#)', async (change) => {
  expect([await refusalOf(change), problemsWith(change)]).toEqual([undefined, []]);
});

test.each(BEYOND_THE_CRD)('only the validator refuses a host or port that cannot be parsed (%#)', async (change) => {
  expect([await refusalOf(change), problemsWith(change).length]).toEqual([undefined, 1]);
});

test('kubectl says which field is wrong, and how', async () => {
  const change = { checks: [{ name: 'a', successRate: { minPercent: '101' } }] };
  await expect(plane.kubectl.apply([release('web', change)])).rejects.toThrow(
    /spec\.checks\[0]\.successRate\.minPercent: .*must be above 0 and at most 100/,
  );
});

test('a good release from before the rules still takes a status, a finalizer and a new template', async () => {
  for (const i of GOOD_SPECS.keys()) {
    const path = `${RELEASES}/good-${i}`;
    await plane.api.patch(`${path}/status`, { status: { observedGeneration: 1, phase: 'Stable' } });
    await plane.api.patch(path, { metadata: { finalizers: [FINALIZER] }, spec: { templateHash: 'new' } });
    expect(await plane.api.get(path)).toMatchObject({ spec: { templateHash: 'new' }, status: { phase: 'Stable' } });
  }
});

test('the statuses of random histories are stored as they were decided', async () => {
  // One status of each set of fields stands for the others.
  const byShape = new Map<string, object>();
  for (let seed = 1; seed <= 20; seed++) {
    const history = new History(seed);
    const { decide } = history.run;
    history.run.decide = (...args) => {
      const decision = decide(...args);
      const text = JSON.stringify(decision.status);
      byShape.set([...new Set(text.match(/"\w+":/g))].sort().join(), JSON.parse(text));
      return decision;
    };
    history.play();
  }
  expect(byShape.size).toBeGreaterThan(50);

  const altered: object[] = [];
  for (const [i, status] of [...byShape.values()].entries()) {
    await plane.api.post(RELEASES, release(`status-${i}`, {}));
    const stored = (await plane.api.patch(`${RELEASES}/status-${i}/status`, { status })) as { status: object };
    if (!isDeepStrictEqual(JSON.parse(JSON.stringify(stored.status)), status)) altered.push({ status, stored });
  }
  expect(altered).toEqual([]);
});
