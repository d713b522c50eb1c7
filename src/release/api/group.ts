// What a member's `CanaryRelease` says of its `ReleaseGroup`. A group has no object of its own.
import { flag, type Infer, list, object, oneOf, text } from '../../core/schema';

export const MAX_MEMBERS = 50;

const NAME = { maxLength: 63, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$' };

const memberSchema = object('A member.', {
  name: text('The name of its CanaryRelease.', { ...NAME, maxLength: 253 }),
  namespace: text("Its namespace. Unset means this release's.", NAME).optional(),
});
export type MemberSpec = Infer<typeof memberSchema>;

export const groupSchema = object('The releases that this one is released together with.', {
  name: text("The group's name.", NAME),
  revision: text(
    "A hash of the group and of all its members' pod templates. Their Deployments carry it too, so that a member can " +
      'tell when the whole commit has been applied.',
    NAME,
  ),
  members: list('Every member, this one too, in order.', memberSchema, { minItems: 1, maxItems: MAX_MEMBERS }),
  mode: oneOf('Whether they go together, or one after another. Unset means Together.', [
    'Together',
    'InOrder',
  ]).optional(),
  lanes: flag("Whether a member's pods call only the same side of the other members.").optional(),
});
export type GroupSpec = Infer<typeof groupSchema>;
