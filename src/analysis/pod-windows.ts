// Windows of the counts that pods report about themselves. A proxy counts both revisions in one scrape. Here each pod
// reports at a time of its own, up to a minute apart, so a shared fault may show in one revision first.
import { type ByRevision, countOf, growthOf, NO_REQUESTS, type Reading, type Requests } from './requests';
import type { TrafficState } from './state';
import { type Arm, isFarAbove, NONE, shareOf, sum } from './statistics/shares';
import { oldestOf, type Taken, windowOf } from './windows';

/** A collector repeats an app's counts until its next export, which OpenTelemetry's SDKs send every minute. */
const EXPORT_MILLIS = 75_000;

/** `alone` says that the stable pods have no work, so that nothing is gained by waiting for their counts. */
export function takeByPod(state: TrafficState, reading: Reading, alone = false): Taken {
  const { seen, held, stableBefore = NONE } = state;
  const { sampled } = reading;
  if (!sampled) return { state };
  if (!seen?.sampled) return { state: { ...state, seen: reading, held: undefined } };
  const last = held ?? seen;
  const lastSampled = last.sampled?.newest ?? 0;
  // A window ends only when every pod has reported in it.
  if (oldestOf(sampled) <= lastSampled) return { state };

  const grown = growthBetween(seen, reading);
  if (!grown) return { state: { ...state, seen: reading, held: undefined, falling: true } };
  const stableWorks = state.stableIsNew || countOf(last.stable) > 0;
  const stableIsSilent = stableWorks && countOf(reading.stable) === countOf(last.stable);
  const awaitsStable = stableIsSilent && countOf(grown.canary) > 0 && sampled.newest < lastSampled + EXPORT_MILLIS;
  if (awaitsStable && !alone) return { state };

  const stableAfter = failuresIn(growthBetween(last, reading)?.stable ?? NO_REQUESTS);
  const suspect = held && growthBetween(seen, held);
  if (suspect && mayBeShared(failuresIn(suspect.canary), [stableBefore, failuresIn(suspect.stable), stableAfter])) {
    return takeByPod({ ...state, seen: held, held: undefined, stableBefore: failuresIn(suspect.stable) }, reading);
  }
  const comparable = !alone && stableAfter.requests > 0;
  if (!held && comparable && isFarAbove(failuresIn(grown.canary), shareOf(stableAfter))) {
    return { state: { ...state, held: reading, falling: undefined } };
  }
  return {
    state: { ...state, seen: reading, held: undefined, falling: undefined, stableBefore: stableAfter },
    window: windowOf(state, grown, seen.sampled, sampled),
  };
}

/** Stable pods that keep restarting spoil only their own counts, so that the fix for them can still be judged. */
function growthBetween(before: Reading, after: Reading): ByRevision<Requests> | undefined {
  const canary = growthOf(before.canary, after.canary);
  if (!canary || before.falls !== after.falls || before.anchored !== after.anchored) return undefined;
  const stable = before.stableFalls === after.stableFalls ? growthOf(before.stable, after.stable) : undefined;
  return { canary, stable: stable ?? NO_REQUESTS };
}

function failuresIn(requests: Requests): Arm {
  return { requests: countOf(requests), bad: countOf(requests) - countOf(requests, ['ok']) };
}

/** Whether a fault of the stable pods began or ended in these windows, and is large enough to be the canary's too. */
function mayBeShared(canary: Arm, stable: readonly Arm[]): boolean {
  const counted = stable.filter(({ requests }) => requests > 0);
  const changed = counted.some((one) => counted.some((other) => isFarAbove(one, shareOf(sum(other, RARE)))));
  const atWorst = counted.reduce((shares, arm) => shares + shareOf(arm), 0);
  return changed && !isFarAbove(canary, atWorst);
}

/** A short window without a failure does not show that there are none. */
const RARE: Arm = { requests: 1, bad: 1 };
