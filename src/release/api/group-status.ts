// What a member of a `ReleaseGroup` keeps in its status. The other members read it there.
import { flag, type Infer, list, object, oneOf, text, time, whole } from '../../core/schema';
import { VERBS } from './orders';

const member = text('The namespace and name of its CanaryRelease, with a slash between them.');

const failure = object('Why the participants are rolled back.', {
  member,
  reason: text('The cause, in one CamelCase word.'),
  message: text('The cause, in a sentence.'),
  final: flag('Whether their revisions are rejected. If not, they begin again.'),
});
export type GroupFailure = Infer<typeof failure>;

const order = object('The last order that a participant was given, which the others carry out too.', {
  number: whole('Counts the orders of the round.'),
  verb: oneOf('What was ordered.', VERBS),
  step: whole('The step that it named.').optional(),
  position: whole('Where that participant stood.'),
  passed: text('What the guardrail that it passed had said.').optional(),
  by: text('Who gave it.').optional(),
  reason: text('Why.').optional(),
});
export type GroupOrder = Infer<typeof order>;

const round = object('The last release that this member has taken part in.', {
  id: text('The same for all participants.'),
  number: whole('Tells it from an earlier round of the same revisions.'),
  revision: text("The group's revision when it was formed."),
  retries: whole("The group's retries at that time."),
  participants: list(
    'The members that have changed, this one too, in order. The first records the decision.',
    object('A participant.', { member, revision: text('Its new revision.') }),
  ),
  attempt: text("The id of this member's attempt."),
  passed: whole('The last barrier at which this member has waited for the others.').optional(),
  decision: oneOf('How it is to end. No pods are handed over until every participant has stored Promote.', [
    'Promote',
    'RollBack',
  ]).optional(),
  failure: failure.optional(),
  order: order.optional(),
});
export type Round = Infer<typeof round>;

export const groupStatusSchema = object('Where this member stands in its group.', {
  revision: text("The group's revision, when it was last seen wholly applied.").optional(),
  retries: whole("Counts the group's fresh starts. A member that sees a higher count tries its revision again."),
  round: round.optional(),
  installed: object('A revision that was installed without a release. It holds up only the commit that brought it.', {
    revision: text('The revision.'),
    commit: text("The group's name and revision, as the Deployment had them."),
  }).optional(),
});
export type GroupStatus = Infer<typeof groupStatusSchema>;

export const laneStateSchema = object('What the other members must know of one that is released through lanes.', {
  stage: oneOf(
    'Open once proxies know the lanes, Serving once they know a canary pod, and Empty once the pods to go have ended.',
    ['Shut', 'Opening', 'Open', 'Starting', 'Serving', 'Empty'],
  ),
  since: time('Since when the proxies have been learning, in Opening and Starting.').optional(),
  share: whole('The percentage of the traffic that its canary is to have.'),
  capacity: whole('The percentage that its canary can carry.'),
  waitingSince: time('Since when it has waited for nothing but another member.').optional(),
});
export type LaneState = Infer<typeof laneStateSchema>;
