// The reasons for which users accept findings, by construct.
import { IConstruct } from 'constructs';
import { Finding, quote } from '../../core/findings';
import { MAY_BE_MISTAKEN, PROBLEMS } from '../../routers/traffic/problems';
import { RULE_IDS } from '../../rules';

const ACKNOWLEDGEABLE = [
  ...RULE_IDS,
  ...Object.entries(PROBLEMS)
    .filter(([id, severity]) => severity === 'warning' || MAY_BE_MISTAKEN.includes(id))
    .map(([id]) => id),
].sort();

const reasons = new WeakMap<IConstruct, Map<string, string>>();

export function acknowledge(scope: IConstruct, id: string, reason: string): void {
  const place = `[${scope.node.path}]`;
  if (!ACKNOWLEDGEABLE.includes(id)) {
    throw new Error(
      `${place} ${quote(id)} is no finding that can be acknowledged; use one of ${ACKNOWLEDGEABLE.join(', ')}`,
    );
  }
  if (!reason?.trim()) throw new Error(`${place} acknowledging ${id} needs a reason; say why it is acceptable here`);
  reasons.set(scope, (reasons.get(scope) ?? new Map<string, string>()).set(id, reason));
}

export const hasAcknowledgements = (scope: IConstruct): boolean => reasons.has(scope);

/** The finding with the reason given nearest to its construct, if there is one. */
export function withAcknowledgement(finding: Finding, at: IConstruct): Finding {
  const reason = at.node.scopes
    .map((scope) => reasons.get(scope)?.get(finding.id))
    .findLast((given) => given !== undefined);
  return { ...finding, acknowledged: finding.acknowledged ?? reason };
}
