// What an engineer on call needs after a rollback.
import { describeAttribution } from '../../../release/api/orders';
import type { Attempt, OrderRecord, Outcome, ReleaseStatus } from '../../../release/api/status';
import type { Cell } from '../text';

/** The rollback that is under way, or else the last release if that was rolled back and no canary has followed it. */
function lastRollback({ attempt, history }: ReleaseStatus): Attempt | Outcome | undefined {
  if (attempt?.purpose === 'Canary') return attempt.givenUp ? attempt : undefined;
  return history?.[0]?.result === 'RolledBack' ? history[0] : undefined;
}

/** Rows of a title and a text. */
export function evidenceRows(status: ReleaseStatus): Cell[][] {
  const { circumstances } = lastRollback(status) ?? {};
  if (!circumstances) return [];
  const { step, weight, images, failure } = circumstances;
  const responses = (revision: 'canary' | 'stable') =>
    failure?.responses && (failure.responses[revision].join(', ') || 'no request');
  const rows = [
    ['at', `${step === undefined ? 'outside the steps' : `step ${step}`}, with ${weight}% of the traffic`],
    ['canary image', images.canary.join(', ')],
    ['stable image', images.stable.join(', ')],
    ['failed check', failure?.check],
    ['canary answered', responses('canary')],
    ['stable answered', responses('stable')],
    ['time range', failure && `${failure.from} to ${failure.to}`],
    ['query', failure?.query?.trim().replace(/\s*\n\s*/g, ' ')],
  ];
  return rows.flatMap(([title = '', text]) => (text ? [[title, text]] : []));
}

export function describeOrder(order: OrderRecord): string {
  return `${order.at.slice(0, 19)}Z  ${order.verb}${describeAttribution(order)}`;
}
