// Orders, such as `promote` and `abort`, which a person gives by annotating a `CanaryRelease`.
import { ORDER_ANNOTATION, ORDER_BY_ANNOTATION, ORDER_REASON_ANNOTATION } from './names';

export const VERBS = ['promote', 'promote-full', 'abort', 'retry', 'pause', 'resume'] as const;
export type Verb = (typeof VERBS)[number];

/** An order names its revision, so that one given late cannot strike the next release. */
export interface Order {
  readonly verb: Verb;
  readonly revision: string;
  /**
   * For the same reason, `promote` may name the step that it ends. They count from 1, and the bake time follows the
   * last.
   */
  readonly step?: number;
}

/** Who gave an order and why, as their client has stated it. Nothing vouches for either. */
export interface Attribution {
  readonly by?: string;
  readonly reason?: string;
}

export const MAX_BY_LENGTH = 128;
export const MAX_REASON_LENGTH = 200;

/** For a merge patch that gives an order, or with no text removes it. */
export function orderAnnotations(text?: string, { by, reason }: Attribution = {}): Record<string, string | null> {
  return {
    [ORDER_ANNOTATION]: text ?? null,
    [ORDER_BY_ANNOTATION]: by ?? null,
    [ORDER_REASON_ANNOTATION]: reason ?? null,
  };
}

/** Such as ` by alice: "it pages"`, to follow a word such as "given". It is empty where nothing is known. */
export function describeAttribution({ by, reason }: Attribution): string {
  return `${by ? ` by ${by}` : ''}${reason ? `: ${JSON.stringify(reason)}` : ''}`;
}

export function parseOrder(text: string): Order | undefined {
  const [word, revision = '', step, ...rest] = text.trim().split(/\s+/);
  const verb = VERBS.find((known) => known === word);
  if (!verb || !/^[a-z0-9][-a-z0-9]{0,62}$/.test(revision) || rest.length > 0) return undefined;
  if (step === undefined) return { verb, revision };
  return verb === 'promote' && /^[1-9]\d{0,2}$/.test(step) ? { verb, revision, step: Number(step) } : undefined;
}

/** Removes control characters, which some tools that show events and statuses would print as they are. */
export function oneLine(text: string | undefined, length: number): string | undefined {
  const line = (text ?? '').replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim();
  return [...line].slice(0, length).join('') || undefined;
}
