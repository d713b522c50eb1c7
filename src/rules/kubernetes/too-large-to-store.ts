import { Rule } from '../rule';
import { ETCD_BYTES, objectSizes } from '../views/sizes';

export const tooLargeToStore: Rule = {
  id: 'too-large-to-store',
  severity: 'error',
  check: (manifests) =>
    objectSizes(manifests)
      .filter(({ bytes }) => bytes > ETCD_BYTES)
      .map(({ at, bytes }) => ({
        at,
        message: `the object has ${bytes} bytes, and etcd stores at most ${ETCD_BYTES}`,
        fix: 'spread its rules over several hosts',
      })),
};
