// The cap on releases in progress, `maxConcurrentReleases`.
import type { ReleaseStatus } from '../release/api/status';
import { currentRound } from '../release/group/round';

/** What a release wants of the cap. */
interface Claim {
  /** Its own key, or the id of the round that it shares with other members of its group. */
  readonly slot: string;
  /** In epoch milliseconds. Unset once it is under way. */
  readonly queuedAt?: number;
}

/**
 * A release holds a slot from the moment that it is admitted, before its status says so, so two decisions that run at
 * once cannot take the same slot. Everything else is read from the statuses, and so outlasts a restart.
 */
export class ConcurrencyLimiter {
  /** By the key of each release that is queued or under way. */
  private readonly claims = new Map<string, Claim>();
  private readonly taken = new Set<string>();
  private started = false;
  private admitting = false;

  /** @param onAdmit Called for each release whose turn has come. */
  constructor(
    private readonly cap: number | undefined,
    private readonly onAdmit: (key: string) => void,
  ) {}

  /** Call it once every release's status has been recorded. */
  public start(): void {
    this.started = true;
    this.admit();
  }

  /** Takes a release's stored status, or none if the release is gone. */
  public record(key: string, status: Partial<ReleaseStatus> = {}): void {
    if (this.cap === undefined) return;
    const before = this.claims.get(key);
    const claim = claimOf(key, status);
    if (!before && !claim) return;
    if (claim) this.claims.set(key, claim);
    else this.claims.delete(key);
    // A slot is freed with its last claim, and by a release that has ended one attempt and queues with the next.
    const requeued = before?.queuedAt === undefined && claim?.queuedAt !== undefined;
    if (
      before &&
      (requeued || before.slot !== claim?.slot) &&
      this.holders(before.slot).every((each) => each === key)
    ) {
      this.taken.delete(before.slot);
    }
    if (claim && claim.queuedAt === undefined) this.take(claim.slot);
    // Admission is deferred, so that a whole list of releases is recorded before the oldest is picked.
    if (this.admitting) return;
    this.admitting = true;
    queueMicrotask(() => this.admit());
  }

  /** Undefined where there is no cap. */
  public isAdmitted(key: string): boolean | undefined {
    if (this.cap === undefined) return undefined;
    const claim = this.claims.get(key);
    return claim?.queuedAt !== undefined && this.taken.has(claim.slot);
  }

  private holders(slot: string): string[] {
    return [...this.claims].filter(([, claim]) => claim.slot === slot).map(([key]) => key);
  }

  private take(slot: string): void {
    if (this.taken.has(slot)) return;
    this.taken.add(slot);
    for (const key of this.holders(slot)) if (this.isAdmitted(key)) this.onAdmit(key);
  }

  private admit(): void {
    this.admitting = false;
    const isFull = () => this.taken.size >= (this.cap ?? 0);
    if (!this.started || isFull()) return;
    const oldestFirst = [...this.claims].sort(
      ([keyA, a], [keyB, b]) => (a.queuedAt ?? 0) - (b.queuedAt ?? 0) || (keyA < keyB ? -1 : 1),
    );
    for (const [, { slot }] of oldestFirst) if (!isFull()) this.take(slot);
  }
}

function claimOf(key: string, status: Partial<ReleaseStatus>): Claim | undefined {
  const { attempt, reason } = status;
  if (attempt?.purpose !== 'Canary') return undefined;
  const slot = currentRound(status)?.id ?? key;
  if (attempt.stage !== 'Waiting') return { slot };
  // A stalled release keeps its queue timestamp but frees its slot.
  return reason === 'Queued' && attempt.queuedAt ? { slot, queuedAt: Date.parse(attempt.queuedAt) } : undefined;
}
