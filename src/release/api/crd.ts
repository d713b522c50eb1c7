import { alerts, hooks, hookState } from './hook-schema';
import { CHECK_SCHEMA } from '../../analysis/checks';
import { checkStatus, evidence, failure } from '../../analysis/schema';
import { MAX_CHECKS, TELEMETRIES } from '../../analysis/spec';
import { GROUP, KIND, PLURAL, VERSION } from './names';
import type { ServicePort } from '../observed';
import { VERBS } from '../orders';
import { flag, list, object, oneOf, seconds, text, time, whole } from '../../core/schema';
import {
  DEADLINE_POLICIES,
  MAX_KEEP_SECONDS,
  MAX_ROLLBACK_WINDOW,
  MAX_STEPS,
  PAUSERS,
  type ReleaseSpec,
  SPEC_DEFAULTS,
  type StepSpec,
  type Target,
} from './spec';
import {
  type Attempt,
  type Cause,
  type Circumstances,
  type Clock,
  type Condition,
  type OrderRecord,
  ORIGINS,
  type Outcome,
  PHASES,
  type PodKeeping,
  type PodLosses,
  PURPOSES,
  type OrderReceipt,
  type RejectedPod,
  type Rejection,
  type ReleaseStatus,
  type ServiceRecord,
  type StableRecord,
  STAGES,
} from './status';

const name = (description: string, maxLength: number) =>
  text(description, { maxLength, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$' });
const weight = whole("The canary's share of the traffic, in percent.", { maximum: 100 });

const target = object<Target>(
  'The objects that the release acts on, in its own namespace.',
  {
    deployment: name('The paused Deployment.', 253),
    stableService: name('The Service of the stable revision.', 63),
    canaryService: name('The Service of the canary.', 63),
  },
  ['deployment', 'stableService', 'canaryService'],
);

const spec = object<ReleaseSpec>(
  'How new revisions of a Deployment are released.',
  {
    target,
    templateHash: text("A hash of the pod template, so that a new revision bumps this object's generation.", {
      maxLength: 64,
    }),
    steps: list(
      'The steps, in order.',
      object<StepSpec>(
        'A weight, held for a time.',
        {
          weight,
          durationSeconds: seconds('How long the weight is held.'),
          scale: whole("The canary's size in percent of the replicas, where that is more than its traffic needs.", {
            maximum: 100,
          }),
          testers: flag('Whether testers reach the canary, whatever the weight.'),
          mirror: whole('The percentage of requests that the canary gets a copy of.', { maximum: 100 }),
          approval: flag('Whether the step waits for the order to promote.'),
        },
        ['weight', 'durationSeconds'],
      ),
      { minItems: 1, maxItems: MAX_STEPS },
    ),
    checks: list('What the canary must pass in every step.', CHECK_SCHEMA, { maxItems: MAX_CHECKS + 1, default: [] }),
    telemetry: oneOf('Whose metrics the built-in checks read. Unset means IstioSidecar.', TELEMETRIES),
    minRequests: whole('How many requests a verdict needs.', { minimum: 1, default: SPEC_DEFAULTS.minRequests }),
    evidenceDeadlineSeconds: seconds('How long past its duration a step waits for a verdict.', {
      minimum: 1,
      default: SPEC_DEFAULTS.evidenceDeadlineSeconds,
    }),
    onEvidenceDeadline: {
      ...oneOf('What happens then.', DEADLINE_POLICIES),
      default: SPEC_DEFAULTS.onEvidenceDeadline,
    },
    progressDeadlineSeconds: seconds('How long the release waits for pods or routes.', {
      minimum: 1,
      default: SPEC_DEFAULTS.progressDeadlineSeconds,
    }),
    settleSeconds: seconds('How long proxies may take to learn of a change.', { default: SPEC_DEFAULTS.settleSeconds }),
    bakeSeconds: seconds('How long the canary has all traffic while the old pods still stand.'),
    rollbackWindow: whole('How many former stable revisions may come back without steps.', {
      maximum: MAX_ROLLBACK_WINDOW,
    }),
    keepRejectedPodSeconds: seconds('How long one rejected pod is kept, for its logs.', { maximum: MAX_KEEP_SECONDS }),
    skipAnalysis: flag('Whether every revision is promoted without steps, checks or gates.'),
    suspend: flag('Whether no release starts, and one under way stands still.'),
    pausedBy: oneOf('What pauses the Deployment. Unset means its manifest.', PAUSERS),
    hooks,
    alerts,
  },
  ['target', 'steps'],
);

const cause = { reason: text('The cause, in one word.'), message: text('The cause, in a sentence.') };
const revision = text('The pod-template-hash of its pods.');
const services = (description: string) => list(description, { type: 'string' });

const images = (whose: string) => list(`Those of the ${whose} revision.`, { type: 'string' });
const circumstances = object<Circumstances>(
  'Where the release stood when its course was decided.',
  {
    step: whole('The step, counted from 1.'),
    weight,
    images: object<Circumstances['images']>('The images.', { canary: images('new'), stable: images('stable') }),
    failure,
  },
  ['weight', 'images'],
);

const attribution = { by: text('Who gave it, as their client has stated.'), reason: text('Why, in their words.') };
const orders = list(
  'The last few orders that changed its course, the earliest first.',
  object<OrderRecord>(
    'One.',
    { verb: oneOf('What was ordered.', VERBS), at: time('When it was carried out.'), ...attribution },
    ['verb', 'at'],
  ),
);

const rejectedPod = object<RejectedPod>(
  'A pod of a rejected revision that is kept for its logs.',
  {
    name: text('Its name.'),
    revision: text('Its revision.'),
    until: time('When it is removed.'),
    logs: text('The command that shows them.'),
  },
  ['name', 'revision', 'until', 'logs'],
);

const attempt = object<Attempt>(
  'The attempt under way to make a revision stable.',
  {
    id: text('Marks the ReplicaSet that it made.'),
    purpose: oneOf('Why the controller acts.', PURPOSES),
    revision,
    target,
    stage: oneOf('Where it stands.', STAGES),
    clock: object<Clock>(
      'Runs while the cluster is as the stage wants it.',
      {
        running: flag('Whether it runs.'),
        since: time('When it last started or stopped.'),
        elapsedMillis: whole('What it had counted before that.'),
      },
      ['running', 'since', 'elapsedMillis'],
    ),
    replicas: whole('The replicas that the steps are sized from.'),
    step: whole('The index of the current step.'),
    stepsHash: text('The steps that the index refers to.'),
    startedAt: time('When it began.'),
    finalWeight: whole('The weight at which the steps ended.'),
    switchedReplicas: whole('How many pods it needs to be given all traffic.'),
    approvals: list('The weight at which each approval so far was given.', weight),
    awaitingApproval: flag('Whether the current step has asked for its approval.'),
    promotedAt: time('When the last order to promote was carried out.'),
    podLosses: object<PodLosses>(
      'A series of times at which lost pods stopped the clock.',
      { since: time('When the first was.'), elapsedMillis: whole('What the clock had counted at the last.') },
      ['since', 'elapsedMillis'],
    ),
    paused: flag('Whether a person has paused it.'),
    hurried: flag('Whether it goes on without steps, checks, gates and bake time.'),
    skipping: flag('Whether only skipAnalysis hurries it.'),
    waived: flag('Whether it goes on without a verdict, past the evidence deadline.'),
    queuedAt: time('Since when it has waited for nothing but its turn.'),
    unfenced: flag('Whether it has stopped putting back the fences that someone keeps removing.'),
    evidence,
    hooks: list('Where each hook stands.', hookState),
    fencedServices: services('The Services that select these pods alone, and are fenced.'),
    sharedServices: services('Services that also select other pods, and so reach the canary.'),
    givenUp: object<Cause>('Why it is being rolled back.', cause),
    circumstances,
    orders,
    podKeeping: object<PodKeeping>(
      'Set once the rollback has turned to keeping one of its pods.',
      {
        since: time('When that was.'),
        pod: rejectedPod,
        ended: flag('Whether the pod has been kept, or that has been given up.'),
      },
      ['since'],
    ),
  },
  [
    'id',
    'purpose',
    'revision',
    'target',
    'stage',
    'clock',
    'startedAt',
    'replicas',
    'step',
    'stepsHash',
    'fencedServices',
    'sharedServices',
  ],
);

const labels = (description: string) => ({ type: 'object', description, additionalProperties: { type: 'string' } });

const serviceRecord = object<ServiceRecord>(
  'A Service.',
  {
    name: text('Its name.'),
    selector: labels('Its selector.'),
    ports: list(
      'Its ports.',
      object<ServicePort>(
        'A port.',
        {
          port: whole('Its number.'),
          protocol: text('TCP, UDP or SCTP.'),
          targetPort: { description: "The pods' port, by number or name.", 'x-kubernetes-int-or-string': true },
          name: text('Its name.'),
          appProtocol: text('What is spoken on it.'),
        },
        ['port', 'protocol', 'targetPort'],
      ),
    ),
  },
  ['name', 'selector', 'ports'],
);

const record = (description: string) =>
  object<StableRecord>(
    description,
    {
      revision,
      template: text('Its pod template as JSON, from which it can be restored.'),
      podLabels: labels('The labels in that template.'),
      origin: oneOf('How it became stable.', ORIGINS),
      served: flag('Whether a pod of it was ever available.'),
      services: list('The Services over its pods, as they reached them.', serviceRecord),
    },
    ['revision', 'template', 'podLabels', 'origin', 'served'],
  );

const status = object<ReleaseStatus>('Where the release stands. It is all that the controller remembers.', {
  observedGeneration: whole('The generation that this status speaks of.', { minimum: -1 }),
  phase: oneOf('A summary for people.', PHASES),
  revision: text('The revision that the phase speaks of.'),
  weight,
  ...cause,
  conditions: list(
    'Ready, Reconciling and Stalled, as kstatus reads them, and others that remark on the release.',
    object<Condition>(
      'A condition.',
      {
        type: text('Its name.'),
        status: oneOf('Whether it holds.', ['True', 'False']),
        ...cause,
        lastTransitionTime: time('When its status last changed.'),
        observedGeneration: whole('The generation that it speaks of.'),
      },
      ['type', 'status'],
    ),
    { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] },
  ),
  stable: record('The revision that serves.'),
  previous: record('The one before it, to which a late abort returns.'),
  formerTemplates: list('Fingerprints of the templates that were stable before, the latest first.', { type: 'string' }),
  attempt,
  rejected: object<Rejection>('The revision that was rolled back, and is not tried again.', { revision, ...cause }, [
    'revision',
  ]),
  rejectedPod,
  waitingSince: time('Since when it has waited for something that no rollback could end.'),
  checks: list('The latest look of each check.', checkStatus),
  order: object<OrderReceipt>(
    'The last order, and what came of it.',
    {
      text: text('The order.'),
      ...attribution,
      accepted: flag('Whether it was carried out.'),
      message: text('What was done, or why not.'),
      at: time('When it was taken.'),
      cleared: flag('Whether its annotation has been seen gone.'),
    },
    ['text', 'accepted', 'message', 'at', 'cleared'],
  ),
  history: list(
    'How the last releases ended, the latest first.',
    object<Outcome>(
      'A release.',
      {
        revision,
        result: oneOf('How it ended.', ['Promoted', 'RolledBack']),
        ...cause,
        startedAt: time('When it started.'),
        endedAt: time('When it ended.'),
        circumstances,
        orders,
      },
      ['revision', 'result', 'startedAt', 'endedAt'],
    ),
  ),
});

const column = (title: string, type: string, jsonPath: string, priority?: number) => ({
  name: title,
  type,
  jsonPath,
  priority,
});

export const CRD_NAME = `${PLURAL}.${GROUP}`;

/** The `spec` of the CustomResourceDefinition. */
export const CRD_SPEC = {
  group: GROUP,
  scope: 'Namespaced',
  names: { kind: KIND, listKind: `${KIND}List`, plural: PLURAL, singular: KIND.toLowerCase() },
  versions: [
    {
      name: VERSION,
      served: true,
      storage: true,
      subresources: { status: {} },
      additionalPrinterColumns: [
        column('Revision', 'string', '.status.revision'),
        column('Weight', 'integer', '.status.weight'),
        column('Phase', 'string', '.status.phase'),
        column('Reason', 'string', '.status.reason'),
        column('Message', 'string', '.status.message', 1),
        column('Age', 'date', '.metadata.creationTimestamp'),
      ],
      schema: {
        openAPIV3Schema: {
          type: 'object',
          description: 'Releases each new pod template of a Deployment as a canary.',
          required: ['spec'],
          // Only the controller writes status. Tracking the owner of each of its fields would double the object.
          properties: {
            spec,
            status: { ...status, 'x-kubernetes-map-type': 'atomic', default: { observedGeneration: -1 } },
          },
        },
      },
    },
  ],
};
