import { Entry } from './entry';

/** Finds the entries whose paths may overlap another's, so that a host with many rules is not compared pair by pair. */
export class EntryIndex {
  private readonly startingAt = new Map<string, Entry[]>();
  private readonly passingThrough = new Map<string, Entry[]>();
  private readonly positions = new Map<Entry, number>();

  constructor(entries: readonly Entry[] = []) {
    for (const entry of entries) this.add(entry);
  }

  add(entry: Entry): void {
    const append = (lists: Map<string, Entry[]>, key: string) => lists.get(key)?.push(entry) ?? lists.set(key, [entry]);
    this.positions.set(entry, this.positions.size);
    append(this.startingAt, entry.start);
    for (const prefix of properPrefixes(entry.start)) append(this.passingThrough, prefix);
  }

  /** In the order in which they were added. */
  near({ start, path }: Entry): Entry[] {
    const shorter = [...properPrefixes(start), start].flatMap((prefix) => this.startingAt.get(prefix) ?? []);
    const longer = path.kind === 'exact' ? [] : (this.passingThrough.get(start) ?? []);
    return [...shorter, ...longer].sort((a, b) => Number(this.positions.get(a)) - Number(this.positions.get(b)));
  }
}

function properPrefixes(text: string): string[] {
  return Array.from({ length: text.length }, (_, end) => text.slice(0, end));
}
