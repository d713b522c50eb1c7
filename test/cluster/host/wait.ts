import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  /** @default 120 */
  readonly seconds?: number;
  /** @default 250 */
  readonly everyMillis?: number;
  /** Ends the wait early, with the signal's reason. */
  readonly signal?: AbortSignal;
}

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** Polls until `condition` gives something truthy, and returns that. A throw counts as "not yet". */
export async function waitFor<T>(
  what: string,
  condition: () => T | Promise<T>,
  options: WaitOptions = {},
): Promise<Truthy<T>> {
  const { seconds = 120, everyMillis = 250, signal } = options;
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    signal?.throwIfAborted();
    let lastError = '';
    try {
      const value = await condition();
      if (value) return value as Truthy<T>;
    } catch (error) {
      lastError = `: ${(error as Error).message}`;
    }
    if (Date.now() > deadline) throw new Error(`waited ${seconds} s for ${what}${lastError}`);
    await sleep(everyMillis);
  }
}
