// The `spec` of a `CanaryRelease`. Its type, its part of the CRD and its validation all come from this schema.
import { checksSchema } from '../../analysis/checks';
import { sourceName } from '../../analysis/source-name';
import { TELEMETRIES } from '../../analysis/telemetry';
import { constraint } from '../../core/constraints';
import { flag, type Infer, list, object, oneOf, type Schema, seconds, text, whole } from '../../core/schema';
import { problemsOf } from '../../core/validate';
import { groupSchema } from './group';
import { guardrailsSchema } from './guardrails';
import { alertsSchema, hooksSchema } from './hooks';

export const SPEC_DEFAULTS = {
  minRequests: 10,
  evidenceDeadlineSeconds: 1800,
  onEvidenceDeadline: 'Hold',
  progressDeadlineSeconds: 600,
  settleSeconds: 10,
} as const;

export const MAX_ROLLBACK_WINDOW = 10;

function objectName(description: string, maxLength: number): Schema<string> {
  return text(description, { maxLength, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$' });
}

export const weightSchema = whole("The canary's share of the traffic, in percent.", { maximum: 100 });

export const targetSchema = object('The objects that the release acts on, in its own namespace.', {
  deployment: objectName('The paused Deployment.', 253).label("Deployment's name"),
  stableService: objectName('The Service of the stable revision. A worker has none.', 63)
    .label("stable Service's name")
    .optional(),
  canaryService: objectName('The Service of the canary. A worker has none.', 63)
    .label("canary Service's name")
    .optional(),
});
export type Target = Infer<typeof targetSchema>;

const servicesDiffer = constraint<Target>(
  'must name different Services for the stable revision and the canary, or none for a worker',
  'has(self.stableService) ? has(self.canaryService) && self.stableService != self.canaryService : ' +
    '!has(self.canaryService)',
  ({ stableService, canaryService }) =>
    stableService ? Boolean(canaryService) && stableService !== canaryService : !canaryService,
);

/** A worker fetches its own work, so no Service and no route can keep work from its pods. */
export function isWorker({ stableService }: Target): boolean {
  return stableService === undefined;
}

/** The stable Service and the canary's, or none for a worker. */
export function serviceNames({ stableService, canaryService }: Target): string[] {
  return [stableService, canaryService].filter((name) => name !== undefined);
}

const stepSchema = object('A weight, held for a time.', {
  weight: weightSchema,
  durationSeconds: seconds('How long the weight is held.'),
  scale: whole("The canary's size in percent of the replicas, where that is more than its traffic needs.", {
    maximum: 100,
  }).optional(),
  testers: flag('Whether testers reach the canary, whatever the weight.').optional(),
  mirror: whole('The percentage of requests that the canary gets a copy of.', { maximum: 100 })
    .label('mirrored share')
    .optional(),
  approval: flag('Whether the step, once its time is up, waits for the order to promote.').optional(),
}).named((_step, index) => `step ${index + 1}`);
export type StepSpec = Infer<typeof stepSchema>;

export const specSchema = object('How new revisions of a Deployment are released.', {
  target: targetSchema.where(servicesDiffer),
  templateHash: text("A hash of the pod template, so that a new revision bumps this object's generation.", {
    maxLength: 64,
  }).optional(),
  steps: list('The steps, in order.', stepSchema, { minItems: 1, maxItems: 100 }),
  splitBy: oneOf("What gives the canary a step's weight: routes, or its share of the pods. Unset means Routes.", [
    'Routes',
    'Pods',
  ]).optional(),
  withinMaxSurge: flag("Whether the pods never exceed the replicas plus the Deployment's maxSurge.").optional(),
  checks: checksSchema.default([]),
  telemetry: oneOf('Whose metrics the built-in checks read. Unset means IstioSidecar.', TELEMETRIES).optional(),
  probes: object("The calls of the kubelet and of Prometheus, where the app's own series count them as requests.", {
    paths: list('The paths that they call.', text(undefined, { maxLength: 1024 }), { maxItems: 100 }),
    perMinute: whole('How many HTTP probes a pod gets in a minute.', { maximum: 100_000 }),
  }).optional(),
  metricsSource: sourceName("Which of the controller's sources the checks read. Unset means prometheus.").optional(),
  minRequests: whole('How many requests the canary must serve in a step.', { minimum: 1, maximum: 1_000_000_000 })
    .label('minimum of requests')
    .default(SPEC_DEFAULTS.minRequests),
  evidenceDeadlineSeconds: seconds('How long past its duration a step waits for a verdict.', { minimum: 1 }).default(
    SPEC_DEFAULTS.evidenceDeadlineSeconds,
  ),
  onEvidenceDeadline: oneOf('What happens at the evidence deadline.', ['Hold', 'RollBack', 'Promote'])
    .label('policy for the evidence deadline')
    .default(SPEC_DEFAULTS.onEvidenceDeadline),
  progressDeadlineSeconds: seconds('How long the release waits for pods or routes.', { minimum: 1 }).default(
    SPEC_DEFAULTS.progressDeadlineSeconds,
  ),
  settleSeconds: seconds('How long proxies may take to learn of a change.')
    .label('settle delay')
    .default(SPEC_DEFAULTS.settleSeconds),
  bakeSeconds: seconds('How long the canary has all traffic while the old pods still stand.')
    .label('bake time')
    .optional(),
  rollbackWindow: whole('How many former stable revisions may come back without steps.', {
    maximum: MAX_ROLLBACK_WINDOW,
  }).optional(),
  keepRejectedPodSeconds: seconds('How long one rejected pod is kept, for its logs.', { maximum: 7 * 86_400 })
    .label('time to keep a rejected pod')
    .optional(),
  skipAnalysis: flag('Whether every revision is promoted without steps, checks or gates.').optional(),
  suspend: flag('Whether no release starts, and one under way stands still.').optional(),
  // An admission policy pauses a Deployment only when its template changes, and the controller resumes it afterwards.
  pausedBy: oneOf('What pauses the Deployment. Unset means its manifest.', ['Manifest', 'AdmissionPolicy']).optional(),
  group: groupSchema.optional(),
  guardrails: guardrailsSchema.optional(),
  hooks: hooksSchema.optional(),
  alerts: alertsSchema.optional(),
});

/** The `spec` of a `CanaryRelease`, with the API server's defaults filled in. */
export type ReleaseSpec = Infer<typeof specSchema>;
export type DeadlinePolicy = ReleaseSpec['onEvidenceDeadline'];

/** What is wrong with a spec, in words for its author. The synth and the controller apply the same test. */
export function specProblems(spec: ReleaseSpec): string[] {
  return problemsOf(specSchema, spec);
}
