import { isDeepStrictEqual } from 'node:util';
import { BUNDLE_FILE } from '../../src/constructs/controller/bundle';

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
  readonly binaryData?: Record<string, string>;
  readonly spec?: {
    readonly template?: { readonly spec?: { readonly volumes?: { readonly configMap?: { readonly name: string } }[] } };
  };
}

const idOf = ({ apiVersion, kind, metadata: { name, namespace } }: Manifest) =>
  `${[kind, ...apiVersion.split('/').slice(0, -1)].join('.')} ${namespace ? `${namespace}/` : ''}${name}`;

/** What applying `after` over `before` would rename, or release anew. A new object is no breach. */
export function breaches(before: readonly Manifest[], after: readonly Manifest[]): string[] {
  const successors = new Map(after.map((object) => [idOf(object), object]));
  // The controller's code is in a ConfigMap named for its content, so an upgrade is meant to replace that and the pods
  // that mount it.
  const bundles = before.filter(({ binaryData }) => binaryData?.[BUNDLE_FILE]);
  const isController = ({ spec }: Manifest) =>
    spec?.template?.spec?.volumes?.some(({ configMap }) =>
      bundles.some(({ metadata }) => metadata.name === configMap?.name),
    );

  return before
    .filter((object) => !bundles.includes(object))
    .flatMap((object) => {
      const successor = successors.get(idOf(object));
      if (!successor) return `${idOf(object)} is renamed or gone`;
      const same = isController(object) || isDeepStrictEqual(object.spec?.template, successor.spec?.template);
      return same ? [] : `${idOf(object)} has another pod template, which would start a release`;
    });
}
