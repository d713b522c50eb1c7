import type { Change } from '../change';
import { OVERDUE } from './deadlines';
import { remove, rivals, templateOf } from '../pods';
import type { StageResult, StageContext } from '../context';
import { refused } from './exposure';
import { enter } from './transitions';

/** Gives the Deployment a ReplicaSet at once, because no pod is serving. */
export function installing(context: StageContext): StageResult {
  const {
    state,
    attempt: { purpose, revision, id },
    deployment,
  } = context;
  // The Deployment has woken since the order to promote, so there are pods to take the traffic from after all.
  if (purpose === 'Canary' && deployment.replicas > 0) return { next: enter(context, 'Waiting') };
  const inTheWay = rivals(context);
  const changes: Change[] =
    inTheWay.length > 0
      ? inTheWay.map(remove)
      : [
          {
            op: 'create',
            deployment,
            revision,
            template: templateOf(context),
            replicas: deployment.replicas,
            attempt: id,
            handedOver: true,
          },
        ];
  const wait = refused(context) ?? { reason: 'Installing', message: `Starting revision ${revision}.` };
  return { state, changes, report: { phase: 'Progressing', ...wait, stallsAs: OVERDUE } };
}
