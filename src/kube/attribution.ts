import { ORDER_ANNOTATION, ORDER_BY_ANNOTATION, ORDER_REASON_ANNOTATION } from '../release/api/names';
import { type Attribution, MAX_BY_LENGTH, MAX_REASON_LENGTH } from '../release/orders';
import type { Metadata } from './resources';

/** Who gave the order on a release, and why. Where no name is stated, that of the field manager stands in. */
export function attributionOf({ annotations = {}, managedFields = [] }: Metadata): Attribution | undefined {
  if (annotations[ORDER_ANNOTATION] === undefined) return undefined;
  const managerOf = (key: string) =>
    managedFields.find(({ fieldsV1 }) => fieldsV1?.['f:metadata']?.['f:annotations']?.[`f:${key}`])?.manager;
  const manager = managerOf(ORDER_ANNOTATION);
  // What another tool has written was left behind by an earlier order.
  const stated = (key: string) => (managerOf(key) === manager ? annotations[key] : undefined);
  return {
    by: oneLine(stated(ORDER_BY_ANNOTATION), MAX_BY_LENGTH) ?? oneLine(manager, MAX_BY_LENGTH),
    reason: oneLine(stated(ORDER_REASON_ANNOTATION), MAX_REASON_LENGTH),
  };
}

/** Events and statuses are also read with tools that print control characters as they are. */
function oneLine(text: string | undefined, length: number): string | undefined {
  const line = (text ?? '').replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim();
  return [...line].slice(0, length).join('') || undefined;
}
