// Label selectors.
import { LabelSelector } from '../release/observed';
import { Labels } from '../routers/traffic/model';

export interface LabelRequirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

/** A selector's labels and expressions, all as expressions. */
export function requirementsOf({ matchLabels, matchExpressions }: LabelSelector): LabelRequirement[] {
  const labels = Object.entries(matchLabels ?? {}).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...labels, ...(matchExpressions ?? [])];
}

/** Whether the labels include all of the selector's. */
export function hasLabels(labels: Labels, selector: Labels): boolean {
  return Object.entries(selector).every(([key, value]) => labels[key] === value);
}

/**
 * Finds the selectors that match some labels without trying each. An app has many selectors, but few sets of keys among
 * them.
 */
export class SelectorIndex<T> {
  private readonly byKeys = new Map<string, { keys: string[]; byValues: Map<string, T[]> }>();

  add(selector: Labels, item: T): void {
    const keys = Object.keys(selector).sort();
    const group = this.byKeys.get(keys.join()) ?? { keys, byValues: new Map<string, T[]>() };
    this.byKeys.set(keys.join(), group);
    const values = valuesOf(selector, keys);
    const items = group.byValues.get(values);
    if (items) items.push(item);
    else group.byValues.set(values, [item]);
  }

  selecting(labels: Labels): T[] {
    return [...this.byKeys.values()].flatMap(({ keys, byValues }) => byValues.get(valuesOf(labels, keys)) ?? []);
  }
}

function valuesOf(labels: Labels, keys: readonly string[]): string {
  return JSON.stringify(keys.map((key) => labels[key]));
}
