// A release in one row or one line.
import type { CheckStatus } from '../../../analysis/state';
import { objectKey } from '../../../kube/resources';
import type { Release } from '../../../kube/views';
import type { Phase } from '../../../release/api/status';
import { safe, type Style } from '../../terminal';
import { isCurrent } from '../snapshot';
import { type Cell, columns, duration, spanOf, widthsOf } from '../text';

/** Where and when something is shown. */
export interface Display {
  readonly width: number;
  readonly style: Style;
  readonly now: number;
}

const COLOURS: Record<Phase, keyof Style> = {
  Pending: 'dim',
  Stable: 'green',
  Progressing: 'cyan',
  Paused: 'yellow',
  Promoting: 'cyan',
  Promoted: 'green',
  RollingBack: 'red',
  RolledBack: 'red',
  Stalled: 'red',
};

export const phaseCell = (phase: Phase | undefined, style: Style): Cell => [
  phase ?? 'Unseen',
  style[COLOURS[phase ?? 'Pending'] ?? 'dim'],
];

export const UNSEEN = 'No controller has seen the latest spec yet. If that lasts, run "cdk8s-mesh doctor".';

/** The columns that a narrow terminal drops, in this order. */
const DISPENSABLE = ['AGE', 'REVISION', 'CHECKS', 'GROUP', 'STEP', 'REASON'];

export function renderTable(
  releases: readonly Release[],
  withNamespace: boolean,
  { width, style, now }: Display,
): string[] {
  const withGroup = releases.some(({ spec }) => spec.group);
  const records = releases.map((release): Record<string, Cell> => {
    const { namespace, name, createdAt, spec } = release;
    const { phase, attempt, weight = 0, checks = [], revision = '-', reason = '-' } = release.status;
    return {
      ...(withNamespace && { NAMESPACE: namespace }),
      NAME: name,
      ...(withGroup && { GROUP: spec.group?.name ?? '-' }),
      PHASE: phaseCell(phase, style),
      STEP: attempt?.stage === 'Stepping' ? `${attempt.step + 1}/${spec.steps.length}` : '-',
      WEIGHT: `${weight}%`,
      CHECKS: attempt && checks.length > 0 ? countChecks(checks) : '-',
      REVISION: revision,
      REASON: isCurrent(release) ? reason : 'SpecUnseen',
      AGE: duration(now - createdAt, 1),
    };
  });
  const rowsWithout = (count: number): Cell[][] => {
    const titles = Object.keys(records[0] ?? {}).filter((title) => !DISPENSABLE.slice(0, count).includes(title));
    return [
      titles.map((title) => [title, style.bold]),
      ...records.map((record) => titles.map((title) => record[title])),
    ];
  };
  let dropped = 0;
  while (dropped < DISPENSABLE.length && spanOf(widthsOf(rowsWithout(dropped))) > width) dropped++;
  return columns(rowsWithout(dropped), width);
}

/** How many of the deciding checks pass, and apart from them how many of the advisory ones. */
function countChecks(checks: readonly CheckStatus[]): string {
  const count = (some: readonly CheckStatus[]) =>
    `${some.filter(({ verdict }) => verdict === 'Pass').length}/${some.length}`;
  const [deciding, advisory] = [checks.filter((check) => !check.advisory), checks.filter((check) => check.advisory)];
  return advisory.length > 0 ? `${count(deciding)} (${count(advisory)} advisory)` : count(deciding);
}

/** For a log. It changes only with the release's course, not with each reading of a check. */
export function renderLine(release: Release): string {
  const { phase, revision = '-', weight = 0, reason, message } = release.status;
  const course = isCurrent(release) ? `${phase}  ${revision}  ${weight}%  ${reason}: ${message}` : UNSEEN;
  return safe(`${objectKey(release)}  ${course}`);
}
