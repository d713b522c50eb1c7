// Label selectors, as Kubernetes matches them.
import type { Labels, LabelSelector } from './observed';

/** Whether a Service with this selector reaches pods with these labels. An empty one reaches none. */
export function selects(selector: Labels, labels: Labels): boolean {
  const wanted = Object.entries(selector);
  return wanted.length > 0 && wanted.every(([key, value]) => labels[key] === value);
}

export function matches({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const present = Object.hasOwn(labels, key);
      const listed = present && values.includes(labels[key]);
      return { In: listed, NotIn: !listed, Exists: present, DoesNotExist: !present }[operator] ?? false;
    })
  );
}
