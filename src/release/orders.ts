export const VERBS = ['promote', 'promote-full', 'abort', 'retry', 'pause', 'resume'] as const;
export type Verb = (typeof VERBS)[number];

/** An order names its revision, so that one given late cannot strike the next release. */
export interface Order {
  readonly verb: Verb;
  readonly revision: string;
  /** For the same reason, `promote` may name the step that it ends. They count from 1, and the bake time follows the last. */
  readonly step?: number;
}

export function parseOrder(text: string): Order | undefined {
  const [word, revision = '', step, ...rest] = text.trim().split(/\s+/);
  const verb = VERBS.find((known) => known === word);
  if (!verb || !/^[a-z0-9][-a-z0-9]{0,62}$/.test(revision) || rest.length > 0) return undefined;
  if (step === undefined) return { verb, revision };
  return verb === 'promote' && /^[1-9]\d{0,2}$/.test(step) ? { verb, revision, step: Number(step) } : undefined;
}
