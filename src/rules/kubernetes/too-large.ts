// Objects that are too large for a client-side apply, or for etcd.
import { cached, type Kind, type ManifestSet } from '../../core/manifests';
import { ALL_ROUTERS } from '../../routers';
import { RELEASE } from '../../routers/common/releases';
import type { Rule } from '../../routers/common/rule';

const ETCD_BYTES = 1.5 * 1024 * 1024;
const ANNOTATION_BYTES = 256 * 1024;
/** The annotation's name, and the fields that kubectl adds to its copy. */
const OVERHEAD = 150;

/** The kinds that grow with an app's routes. Serializing every other kind too would slow each synth. */
const KINDS: readonly Kind[] = [...ALL_ROUTERS.flatMap(({ writtenKinds }) => writtenKinds), RELEASE];

const objectSizes = cached((manifests: ManifestSet) =>
  KINDS.flatMap((kind) => manifests.all(kind)).map(({ root }) => ({
    at: root.at('metadata', 'name'),
    bytes: Buffer.byteLength(JSON.stringify(root.value) ?? ''),
  })),
);

export const tooLargeToApply: Rule = {
  id: 'too-large-to-apply',
  severity: 'error',
  check: (manifests) =>
    objectSizes(manifests)
      .filter(({ bytes }) => bytes + OVERHEAD > ANNOTATION_BYTES && bytes <= ETCD_BYTES)
      .map(({ at, bytes }) => ({
        at,
        message:
          `the object has ${bytes} bytes, ` +
          `and a client-side apply copies it into an annotation of at most ${ANNOTATION_BYTES}`,
        fix: 'spread its rules over several hosts, or apply it server-side and acknowledge this',
      })),
};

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
