/** A histogram in Prometheus' text format. */
export class Histogram {
  count = 0;
  private sum = 0;
  private readonly counts: number[];

  constructor(private readonly limits: readonly number[]) {
    this.counts = limits.map(() => 0);
  }

  add(value: number): this {
    this.count++;
    this.sum += value;
    this.limits.forEach((limit, index) => (this.counts[index] += Number(value <= limit)));
    return this;
  }

  lines(name: string, labels: string): string[] {
    return [
      `${name}_count{${labels}} ${this.count}`,
      `${name}_sum{${labels}} ${this.sum}`,
      ...this.limits.map((limit, index) => `${name}_bucket{${labels},le="${limit}"} ${this.counts[index]}`),
      `${name}_bucket{${labels},le="+Inf"} ${this.count}`,
    ];
  }
}

export function labelText(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(',');
}
