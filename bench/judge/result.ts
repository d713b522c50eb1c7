export interface Result {
  /** A release is `held` when it has reached its evidence deadline. */
  readonly outcome: 'promoted' | 'rolledBack' | 'held';
  readonly seconds: number;
  /** The requests that the canary failed. */
  readonly harmed: number;
  /** The reason in its status, if it is still under way after 15 minutes. */
  readonly heldAt?: string;
}

export const percentOf = (results: readonly Result[], test: (result: Result) => boolean): number =>
  (100 * results.filter(test).length) / results.length;

export const meanHarm = (results: readonly Result[]): number =>
  results.reduce((sum, { harmed }) => sum + harmed, 0) / results.length;
