// The `status` of a `CanaryRelease`, which is all that the controller remembers. Its types and its part of the CRD come
// from this schema.
import { jobRunSchema } from '../../analysis/jobs';
import { checkStatusSchema, evidenceSchema, failureSchema } from '../../analysis/state';
import {
  flag,
  type Infer,
  type InferFields,
  list,
  map,
  object,
  oneOf,
  opaque,
  text,
  time,
  whole,
} from '../../core/schema';
import { groupStatusSchema, laneStateSchema } from './group-status';
import { VERBS } from './orders';
import { targetSchema, weightSchema } from './spec';

export const PHASES = [
  'Pending',
  'Stable',
  'Progressing',
  'Paused',
  'Promoting',
  'Promoted',
  'RollingBack',
  'RolledBack',
  'Stalled',
] as const;
export type Phase = (typeof PHASES)[number];

export const STAGES = [
  'Installing',
  'Waiting',
  'Preparing',
  'Stepping',
  'Growing',
  'Batching',
  'Switching',
  'Retiring',
  'RollingBack',
  'Finishing',
] as const;
export type Stage = (typeof STAGES)[number];

const revision = text('The pod-template-hash of its pods.');

const cause = { reason: text('The cause, in one CamelCase word.'), message: text('The cause, in a sentence.') };
export type Cause = InferFields<typeof cause>;

const serviceRecord = object('A Service.', {
  name: text('Its name.'),
  selector: map('Its selector.', text()),
  ports: list(
    'Its ports.',
    object('A port.', {
      port: whole('Its number.'),
      protocol: text('TCP, UDP or SCTP.'),
      targetPort: opaque<number | string>({
        description: "The pods' port, by number or name.",
        'x-kubernetes-int-or-string': true,
      }),
      name: text('Its name.').optional(),
      appProtocol: text('What is spoken on it.').optional(),
    }),
  ),
});
export type ServiceRecord = Infer<typeof serviceRecord>;

const stableRecord = object('The revision that serves.', {
  revision,
  // The template is text, because the API server would walk a tree several times in every write of the status.
  template: text('Its pod template as JSON, from which it can be restored if its ReplicaSet is deleted.'),
  podLabels: map('The labels in that template.', text()),
  origin: oneOf('How it became stable.', ['Adopted', 'Installed', 'Promoted']),
  served: flag('Whether a pod of it was ever available. Until then there is nothing to protect.'),
  services: list('The Services over its pods, as they reached them.', serviceRecord).optional(),
});
export type StableRecord = Infer<typeof stableRecord>;
export type Origin = StableRecord['origin'];

const attribution = {
  by: text('Who gave the order, as their client has stated.').optional(),
  reason: text('Why, in their words.').optional(),
};

const orderRecord = object('An order that was carried out.', {
  verb: oneOf('What was ordered.', VERBS),
  at: time('When it was carried out.'),
  passed: text('What the guardrail that it passed had said.').optional(),
  ...attribution,
});
export type OrderRecord = Infer<typeof orderRecord>;

const orders = list('The last few orders that changed its course, the earliest first.', orderRecord);

const orderReceipt = object('The last order, and what came of it.', {
  text: text('The order.'),
  ...attribution,
  accepted: flag('Whether it was carried out.'),
  message: text('What was done, or why not.'),
  at: time('When it was taken.'),
  cleared: flag('Whether its annotation has been seen gone, so that the same words are a new order.'),
});
export type OrderReceipt = Infer<typeof orderReceipt>;

const circumstances = object('Where the release stood when it was handed over or given up.', {
  step: whole('The step, counted from 1. Unset outside the steps.').optional(),
  weight: weightSchema,
  images: object('The images.', {
    canary: list('Those of the new revision.', text()),
    stable: list('Those of the stable revision.', text()),
  }).lenient(),
  failure: failureSchema.optional(),
});
export type Circumstances = Infer<typeof circumstances>;

const rejectedPod = object('A pod of a rejected revision that is kept for its logs.', {
  name: text('Its name.'),
  revision: text('Its revision.'),
  until: time('When it is removed.'),
  logs: text('The command that shows its logs.'),
});
export type RejectedPod = Infer<typeof rejectedPod>;

const podKeeping = object('Set once the rollback has begun to keep one of the rejected pods.', {
  since: time('When it began to.'),
  pod: rejectedPod.optional(),
  ended: flag('Whether the pod has been kept, or the controller has given up on that.').optional(),
});
export type PodKeeping = Infer<typeof podKeeping>;

const clock = object('Runs while the cluster is as the stage wants it, and stands while it is not.', {
  running: flag('Whether it runs.'),
  since: time('When it last started or stopped.'),
  elapsedMillis: whole('What it had counted before that.'),
});
export type Clock = Infer<typeof clock>;

const hookState = object('Where a hook stands in this attempt.', {
  name: text('Its name.', { minLength: 1, maxLength: 63 }),
  occasion: text('What it is being asked about, such as a step. Once it has passed, it is not asked about that again.'),
  since: time('Since when it has been asked about that.'),
  passed: flag('Whether it has passed for that occasion.'),
  failures: whole('How often it has failed in this attempt.'),
  calledAt: time('When the last call that has been counted was made.').optional(),
});
export type HookState = Infer<typeof hookState>;

const hold = object('Set while a guardrail keeps it from starting, and its weight from rising.', {
  ...cause,
  since: time('Since when it has been held for that reason.'),
  until: time('When that ends, where it is known.').optional(),
  member: text('The member of its group whose guardrail that is, if it is not its own.').optional(),
});
export type Hold = Infer<typeof hold>;

const attempt = object('The attempt under way to make a revision stable, from its first write to its last.', {
  id: text('Marks the ReplicaSet that it made.'),
  purpose: oneOf(
    'Why the controller acts: to judge a new revision, to install one where there is nothing to protect, ' +
      'to bring back the stable revision, or to remove what should not be there.',
    ['Canary', 'Install', 'Restore', 'Tidy'],
  ),
  revision,
  // The target is copied, so that an edit of the spec cannot make the controller forget what it has to restore.
  target: targetSchema,
  stage: oneOf('Where it stands.', STAGES),
  clock,
  startedAt: time('When it began.'),
  replicas: whole('The replicas that the steps are sized from.'),
  step: whole('The index of the current step.'),
  stepsHash: text('A fingerprint of the steps that the index refers to.'),
  finalWeight: whole('The weight at which the steps ended. The canary keeps it until it is at full size.').optional(),
  switchedReplicas: whole('How many pods the canary needs to be given all traffic.').optional(),
  noRoom: text('Why the cluster has no room for some of the pods that it waits for.').optional(),
  podsWithRoom: whole('How many of its pods were available when the room ran out.').optional(),
  batched: flag('Whether it is promoted in batches, so that the Deployment may have both revisions.').optional(),
  batch: object('The last batch that the traffic has made way for.', {
    pods: whole('The size that it gives the revision that grows.'),
    available: whole('How many pods of that revision were available when it began.'),
    replicas: whole("The Deployment's replicas at that time."),
  }).optional(),
  approvals: list('The weight at which each approval so far was given.', weightSchema).optional(),
  awaitingApproval: flag('Whether the current step has asked for its approval.').optional(),
  promotedAt: time('When the last order to promote was carried out.').optional(),
  podLosses: object('A series of times at which lost pods stopped the clock, each soon after the one before.', {
    since: time('When the first was.'),
    elapsedMillis: whole('What the clock had counted at the last.'),
  }).optional(),
  idleSince: time('Since when a worker has had no replicas.').optional(),
  paused: flag('Whether a person has paused it.').optional(),
  held: hold.optional(),
  passedGuardrails: object('Set once an order to promote has passed the guardrails.', {
    freezes: list('Fingerprints of the ordered freezes that it passed. A later one holds the attempt again.', text()),
  }).optional(),
  hurried: flag('Whether it goes on without steps, checks, gates and bake time.').optional(),
  skipping: flag('Whether only skipAnalysis hurries it, which therefore has to stay set.').optional(),
  waived: flag('Whether it goes on without a verdict, past the evidence deadline.').optional(),
  queuedAt: time('Since when it has waited for nothing but its turn.').optional(),
  unfenced: flag('Whether it has stopped putting back the fences that someone keeps removing.').optional(),
  evidence: evidenceSchema.optional(),
  hooks: list('Where each hook stands.', hookState).optional(),
  jobs: list('Where each check and gate that runs Jobs stands.', jobRunSchema).optional(),
  fencedServices: list(
    'The Services, besides the canary Service, that select these pods alone and are fenced.',
    text(),
  ),
  sharedServices: list('The Services that also select other pods. They get no fence, and so reach the canary.', text()),
  givenUp: object('Why it is being rolled back.', cause).lenient().optional(),
  circumstances: circumstances.optional(),
  orders: orders.optional(),
  podKeeping: podKeeping.optional(),
  lane: laneStateSchema.optional(),
});
export type Attempt = Infer<typeof attempt>;
export type Purpose = Attempt['purpose'];

const outcome = object('How the release of a revision ended.', {
  revision,
  result: oneOf('Whether it became stable.', ['Promoted', 'RolledBack']),
  ...cause,
  startedAt: time('When it started.'),
  endedAt: time('When it ended.'),
  circumstances: circumstances.optional(),
  orders: orders.optional(),
}).lenient('revision', 'result', 'startedAt', 'endedAt');
export type Outcome = Infer<typeof outcome>;

const condition = object('A condition.', {
  type: text('Its name.'),
  status: oneOf('Whether it holds.', ['True', 'False']),
  ...cause,
  lastTransitionTime: time('When its status last changed.'),
  observedGeneration: whole('The generation that it speaks of.'),
}).lenient('type', 'status');
export type Condition = Infer<typeof condition>;

const state = {
  // Routes are repaired from this number, which is never read back from them.
  weight: weightSchema,
  stable: stableRecord.optional(),
  previous: stableRecord.with({ description: 'The stable revision before, to which a late abort returns.' }).optional(),
  formerTemplates: list('Fingerprints of the templates that were stable before, the latest first.', text()).optional(),
  attempt: attempt.optional(),
  rejected: object('The revision that was rolled back, and is not tried again.', { revision, ...cause })
    .lenient('revision')
    .optional(),
  rejectedPod: rejectedPod.optional(),
  group: groupStatusSchema.optional(),
  waitingSince: time('Since when the release has waited for something that no rollback could end.').optional(),
  checks: list('The latest measurement of each check.', checkStatusSchema).optional(),
  order: orderReceipt.optional(),
  history: list('How the last releases ended, the latest first.', outcome).optional(),
};
/** The part of the status that decisions are made from. The rest summarizes it for people and tools. */
export type ReleaseState = InferFields<typeof state>;

export const statusSchema = object('Where the release stands. It is all that the controller remembers.', {
  ...state,
  weight: state.weight.optional(),
  observedGeneration: whole('The generation that this status speaks of, or -1 before the first.', { minimum: -1 }),
  phase: oneOf('A summary for people.', PHASES).optional(),
  revision: text('The revision that the phase speaks of.').optional(),
  reason: cause.reason.optional(),
  message: cause.message.optional(),
  conditions: list('Ready, Reconciling and Stalled, as kstatus reads them, and others.', condition, {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['type'],
  }).optional(),
})
  .lenient()
  .default({ observedGeneration: -1 })
  // Only the controller writes the status, and tracking the owner of each of its fields would double the object.
  .with({ 'x-kubernetes-map-type': 'atomic' });
export type ReleaseStatus = Infer<typeof statusSchema>;
