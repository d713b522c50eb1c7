import type { Change } from '../change';
import { OVERDUE } from '../deadlines';
import { remove, rivals, templateOf } from '../pods';
import type { Move, Underway } from '../scene';
import { refused } from './exposure';
import { enter } from './transitions';

/** Gives the Deployment a ReplicaSet at once, because no pod is serving. */
export function installing(scene: Underway): Move {
  const {
    state,
    attempt: { purpose, revision, id },
    deployment,
  } = scene;
  // The Deployment has woken since the order to promote, so there are pods to take the traffic from after all.
  if (purpose === 'Canary' && deployment.replicas > 0) return { next: enter(scene, 'Waiting') };
  const inTheWay = rivals(scene);
  const changes: Change[] =
    inTheWay.length > 0
      ? inTheWay.map(remove)
      : [
          {
            op: 'create',
            deployment,
            revision,
            template: templateOf(scene),
            replicas: deployment.replicas,
            attempt: id,
            handedOver: true,
          },
        ];
  const wait = refused(scene) ?? { reason: 'Installing', message: `Starting revision ${revision}.` };
  return { state, changes, report: { phase: 'Progressing', ...wait, stallsAs: OVERDUE } };
}
