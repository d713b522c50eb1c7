// Prometheus' text format, as far as the controller needs it.

export type Labels = Readonly<Record<string, string>>;
export type Sample = readonly [labels: Labels, value: number, suffix?: string];

export interface Family {
  readonly name: string;
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly help: string;
  readonly samples: Iterable<Sample>;
}

export class Counter implements Iterable<Sample> {
  private readonly counts = new Map<string, [Labels, number]>();

  /** @param known Series that start at zero. Prometheus sees no increase in the first sample of a series. */
  constructor(...known: Labels[]) {
    for (const labels of known) this.add(labels, 0);
  }

  public add(labels: Labels, amount = 1): void {
    const key = Object.values(labels).join(' ');
    this.counts.set(key, [labels, (this.counts.get(key)?.[1] ?? 0) + amount]);
  }

  public [Symbol.iterator](): Iterator<Sample> {
    return this.counts.values();
  }
}

export class Histogram implements Iterable<Sample> {
  private readonly buckets: { readonly limit: number; count: number }[];
  private sum = 0;
  private count = 0;

  constructor(limits: readonly number[]) {
    this.buckets = limits.map((limit) => ({ limit, count: 0 }));
  }

  public add(value: number): void {
    this.sum += value;
    this.count++;
    for (const bucket of this.buckets) if (value <= bucket.limit) bucket.count++;
  }

  public *[Symbol.iterator](): Iterator<Sample> {
    for (const { limit, count } of this.buckets) yield [{ le: `${limit}` }, count, '_bucket'];
    yield [{ le: '+Inf' }, this.count, '_bucket'];
    yield [{}, this.sum, '_sum'];
    yield [{}, this.count, '_count'];
  }
}

export function expose(families: readonly Family[], common: Labels): string {
  return families
    .flatMap(({ name, type, help, samples }) => [
      `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`,
      ...[...samples].map(
        ([labels, value, suffix = '']) => `${name}${suffix}{${labelText({ ...common, ...labels })}} ${value}\n`,
      ),
    ])
    .join('');
}

function labelText(labels: Labels): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`)
    .join(',');
}
