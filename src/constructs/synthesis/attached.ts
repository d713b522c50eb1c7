// The user's objects that may be attached to a service under release, and the compiler's changes to them.
import { ApiObject } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Amendment } from '../../compiler/attachments';
import { AttachedObjects, isAttachable } from '../../compiler/attachments/attached-objects';
import { clusterOf } from './clusters';
import type { Synthesis } from './synthesis';
import { UserObject } from './user-object';

/** By the list of a cluster's Deployments, which lasts for one compilation. */
const indexes = new WeakMap<readonly UserObject[], AttachedObjects>();

export function attachedObjects(synthesis: Synthesis, asker: IConstruct): AttachedObjects {
  const deployments = synthesis.userObjects(asker, 'apps', 'Deployment');
  const known = indexes.get(deployments);
  if (known) return known;

  const kinds = new Map(
    asker.node.root.node
      .findAll()
      .filter((construct): construct is ApiObject => ApiObject.isApiObject(construct))
      .map((object) => [`${object.apiGroup}/${object.kind}`, object]),
  );
  const objects = [...kinds.values()]
    .filter(({ apiGroup, kind }) => isAttachable(apiGroup, kind))
    .flatMap(({ apiGroup, kind }) => synthesis.userObjects(asker, apiGroup, kind));
  const index = new AttachedObjects(objects.map((object) => object.read()));
  indexes.set(deployments, index);
  return index;
}

/** An object in a chart without a cluster is written once for all, so it takes no change that suits only one. */
export function amendAttached({ original, ownClusterOnly, apply }: Amendment, service: IConstruct): void {
  const attached = UserObject.readAs(original);
  if (!attached) return;
  const servesOtherClusters = clusterOf(attached.object) === undefined && clusterOf(service) !== undefined;
  if (!(ownClusterOnly && servesOtherClusters)) attached.change(apply);
}
