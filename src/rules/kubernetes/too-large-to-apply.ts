import { Rule } from '../rule';
import { ETCD_BYTES, objectSizes } from '../views/sizes';

const ANNOTATION_BYTES = 256 * 1024;
// The annotation's name, and the fields that kubectl adds to its copy.
const OVERHEAD = 150;

export const tooLargeToApply: Rule = {
  id: 'too-large-to-apply',
  severity: 'error',
  check: (manifests) =>
    objectSizes(manifests)
      .filter(({ bytes }) => bytes + OVERHEAD > ANNOTATION_BYTES && bytes <= ETCD_BYTES)
      .map(({ at, bytes }) => ({
        at,
        message: `the object has ${bytes} bytes, and a client-side apply copies it into an annotation of at most ${ANNOTATION_BYTES}`,
        fix: 'spread its rules over several hosts, or apply it server-side and acknowledge this',
      })),
};
