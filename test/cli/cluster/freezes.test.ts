import { examineFreezes } from '../../../src/cli/cluster/doctor/freezes';
import { freezeAnnotation, outlasts, withReceipt } from '../../../src/release/api/freezes';

const NOW = Date.UTC(2030, 0, 1);
const frozen = (namespace?: string, until?: string) => ({
  [freezeAnnotation(namespace)]: JSON.stringify({ reason: 'incident', by: 'ops', until }),
});
const controller = (name: string, leaseAnnotations: object, namespaces: string[] = []): any => ({
  namespace: 'mesh',
  name,
  settings: { namespaces },
  lease: {},
  leaseAnnotations,
});
const examine = (...controllers: any[]) => examineFreezes({ now: NOW, namespace: { name: 'shop' }, controllers });

test('doctor lists a freeze once, if every controller of the namespace heeds it', () => {
  const heeded = withReceipt(frozen('shop'));
  expect(examine(controller('a', heeded), controller('b', heeded), controller('c', {}, ['other']))).toMatchObject([
    { result: 'warning', message: expect.stringContaining('Namespace shop was frozen by ops: "incident"') },
  ]);
});

test('doctor names the controllers that lack a freeze, or have not confirmed it', () => {
  const found = examine(controller('a', withReceipt(frozen())), controller('new', {}), controller('old', frozen()));
  expect(found).toMatchObject([{ result: 'error', message: expect.stringContaining('by mesh/new, mesh/old.') }]);
});

test("doctor leaves out a freeze that is over, and another namespace's", () => {
  const annotations = withReceipt({ ...frozen('other'), ...frozen(undefined, '2029-12-31T23:59:00Z') });
  expect(examine(controller('a', annotations))).toEqual([]);
});

test.each([
  [{}, { until: '2030-01-02' }, true],
  [{ until: '2030-01-03' }, { until: '2030-01-02' }, true],
  [{ until: '2030-01-02' }, { until: '2030-01-03' }, false],
  [{ until: '2030-01-02' }, {}, false],
  [{ namespace: 'shop' }, { until: '2030-01-02' }, false],
])('the freeze %j would be ended early by %j: %s', (standing, order, expected) => {
  expect(outlasts(standing, order)).toBe(expected);
});
