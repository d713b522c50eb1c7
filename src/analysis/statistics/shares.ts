// Shares of bad requests, and what the stable revision's past says about them.
import { type Infer, object, real } from '../../core/schema';

export const armSchema = object("One revision's requests.", {
  requests: real('All of them.'),
  bad: real('Those that failed, or were too slow.'),
}).lenient();
export type Arm = Infer<typeof armSchema>;

export const burstsSchema = object('The minutes in which the stable revision did far worse than usual.', {
  frequency: real('Their share of all minutes.'),
  peak: real('The share of bad requests in the worst of them.'),
  mean: real('The share of bad requests in all minutes.'),
}).lenient();
export type Bursts = Infer<typeof burstsSchema>;

export const NONE: Arm = { requests: 0, bad: 0 };

/** A minute that is worse is an outage, and excuses nothing. */
const WORST_BURST = 0.5;

export const shareOf = ({ requests, bad }: Arm): number => (requests > 0 ? bad / requests : 0);

export function sum(...arms: readonly Arm[]): Arm {
  return arms.reduce((a, b) => ({ requests: a.requests + b.requests, bad: a.bad + b.bad }), NONE);
}

/** Whether there are far more bad requests than a share explains, by chance and by ordinary drift. */
export function isFarAbove({ requests, bad }: Arm, share: number): boolean {
  const expected = requests * share;
  return bad > 1.5 * expected + 3.5 * Math.sqrt(expected) + 1.5;
}

export function isFarBelow({ requests, bad }: Arm, share: number): boolean {
  const expected = requests * share;
  return bad < expected / 1.5 - 2 * Math.sqrt(expected);
}

/** The sum of the minutes without a burst. It starts from the better half, so that frequent bursts set no standard. */
export function calmOf(minutes: readonly Arm[]): Arm {
  const sorted = minutes.filter(({ requests }) => requests > 0).sort((a, b) => shareOf(a) - shareOf(b));
  let calm = sum(...sorted.slice(0, Math.ceil(sorted.length / 3)));
  for (let round = 0; round < 3; round++) {
    const usual = shareOf(calm);
    calm = sum(...sorted.filter((minute) => !isFarAbove(minute, usual)));
  }
  return calm;
}

export function burstsIn(minutes: readonly Arm[]): Bursts | undefined {
  const usual = shareOf(calmOf(minutes));
  const ordinary = minutes.filter((minute) => shareOf(minute) <= WORST_BURST);
  const bursts = ordinary.filter((minute) => isFarAbove(minute, usual)).map(shareOf);
  if (bursts.length === 0) return undefined;
  return {
    frequency: (bursts.length + 1) / (minutes.length + 2),
    peak: Math.max(...bursts),
    mean: shareOf(sum(...ordinary)),
  };
}

/**
 * Whether the bad requests of some time are within twice what the worst minute, and ordinary ones after it, would
 * bring.
 */
export function mayBeBursts({ requests, bad }: Arm, seconds: number, { peak, mean }: Bursts): boolean {
  const most = (requests * 2 * (peak * 60 + mean * Math.max(0, seconds - 60))) / seconds;
  return bad <= most + 2 * Math.sqrt(most);
}
