import { Condition } from './conditions';

/** Conditions by the text that their path starts with, so that a long route is not compared rule by rule. */
export class PathIndex {
  private readonly byStart = new Map<string, Condition[]>();
  private readonly lengths = new Set<number>();

  add(condition: Condition): void {
    const start = startOf(condition);
    if (!this.byStart.has(start)) this.byStart.set(start, []);
    this.byStart.get(start)?.push(condition);
    this.lengths.add(start.length);
  }

  candidates(condition: Condition): Condition[] {
    const start = startOf(condition);
    const found: Condition[] = [];
    for (const length of this.lengths) {
      if (length <= start.length) {
        for (const earlier of this.byStart.get(start.slice(0, length)) ?? []) found.push(earlier);
      }
    }
    return found;
  }
}

function startOf({ path }: Condition): string {
  return path?.text.toLowerCase() ?? '';
}
