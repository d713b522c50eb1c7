import { flag, list, object, oneOf, seconds, text, time, whole } from '../../core/schema';
import { MAX_URL_LENGTH } from '../../core/urls';
import {
  ALERT_FORMATS,
  type AlertSpec,
  HOOK_TYPES,
  type HookSpec,
  type HookState,
  MAX_ALERTS,
  MAX_HOOKS,
  SEVERITIES,
} from './hooks';

const name = text('Its name in status and events.', { minLength: 1, maxLength: 63 });

export const hooks = list(
  'Webhooks, called in this order within each type.',
  object<HookSpec>(
    'A webhook.',
    {
      name,
      type: oneOf('When it is called, and what its reply decides.', HOOK_TYPES),
      url: text('Where it is called.', { maxLength: MAX_URL_LENGTH }),
      metadata: { type: 'object', description: 'Sent with every call.', additionalProperties: { type: 'string' } },
      timeoutSeconds: seconds('How long a call may take.', { minimum: 1 }),
      failureLimit: whole('How often a pre-rollout or rollout hook may fail in one release.'),
      deadlineSeconds: seconds('How long a gate may stay closed.', { minimum: 1 }),
      intervalSeconds: seconds('How often a rollout hook is called within a step.', { minimum: 1 }),
    },
    ['name', 'type', 'url'],
  ),
  { maxItems: MAX_HOOKS },
);

export const alerts = list(
  'Who is told.',
  object<AlertSpec>(
    'An alert.',
    {
      name,
      format: oneOf('What is posted.', ALERT_FORMATS),
      url: text('Where it is posted.', { maxLength: MAX_URL_LENGTH }),
      secretUrl: text('In place of url, the name of a secret URL that the controller holds.', { maxLength: 63 }),
      severity: oneOf('The least that is told. Unset means Info.', SEVERITIES),
    },
    ['name', 'format'],
  ),
  { maxItems: MAX_ALERTS },
);

export const hookState = object<HookState>(
  'A hook.',
  {
    name,
    occasion: text('What it is being asked about.'),
    since: time('Since when.'),
    passed: flag('Whether it has passed for that occasion.'),
    failures: whole('How often it has failed in this attempt.'),
    calledAt: time('When the last call that has been counted was made.'),
  },
  ['name', 'occasion', 'since', 'passed', 'failures'],
);
