// How a monitor reports a broken invariant, by its number in docs/architecture.md.
export class Violation extends Error {
  constructor(
    readonly invariant: number,
    what: string,
  ) {
    super(`invariant ${invariant}: ${what}`);
  }
}

export function demand(invariant: number, holds: unknown, what: string): void {
  if (!holds) throw new Violation(invariant, what);
}
