// The rules, on every faulty case with junk in each of its places.
import { describeField, describeFinding } from '../../src/core/findings';
import { ALL } from './cases';
import { check } from './cases/manifests';

/** The value with each of its parts, in turn, replaced. */
function* mangled(value, junk) {
  yield junk;
  for (const key of typeof value === 'object' && value ? Object.keys(value) : []) {
    for (const part of mangled(value[key], junk)) {
      yield Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: part });
    }
  }
}

/** Faulty sets of manifests, each with junk in one place. */
function* mangledCases(junk) {
  const cases = ALL.filter(([id]) => !id.startsWith('too-large')).flatMap(([, { faulty }]) => faulty.slice(0, 3));
  for (const manifests of cases.map((one) => [one].flat())) {
    for (const [i, manifest] of manifests.entries()) {
      for (const spec of mangled(manifest.spec, junk)) {
        yield manifests.map((other, j) => (i === j ? { ...manifest, spec } : other));
      }
    }
  }
}

test.each([[null], [7], ['constructor'], [[null]], [{ toString: 1 }]])('no rule breaks on %j in any place', (junk) => {
  for (const manifests of mangledCases(junk)) expect(() => check(manifests, true).map(describeFinding)).not.toThrow();
});

test('a field that is undefined counts as left out, as it is in the YAML', () => {
  const found = (manifests) => check(manifests, true).map(({ id, field }) => `${id} ${describeField(field!)}`);
  for (const manifests of mangledCases(undefined)) {
    expect(found(manifests)).toEqual(found(JSON.parse(JSON.stringify(manifests))));
  }
});
