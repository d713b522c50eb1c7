// One release in full: its traffic, steps, pods, checks and history, and the evidence for its last rollback.
import type { Verdict } from '../../../analysis/state';
import { objectKey } from '../../../kube/resources';
import { describeAttribution } from '../../../release/api/orders';
import { isWorker } from '../../../release/api/spec';
import type { Attempt, OrderRecord, Outcome, ReleaseStatus } from '../../../release/api/status';
import { knownHold } from '../../../release/guardrails/report';
import type { ReplicaSetView } from '../../../release/observed';
import { describeRejectedPod, KEEPS_REJECTED_POD } from '../../../release/rejected-pod';
import { OVERRIDDEN } from '../../../release/summary';
import { imagesIn } from '../../../release/template';
import type { Style } from '../../terminal';
import { isCurrent, type Snapshot } from '../snapshot';
import { bar, type Cell, columns, duration, linesByRow, wrap } from '../text';
import { renderSteps } from './steps';
import { type Display, phaseCell, UNSEEN } from './summary';

const INDENT = '  ';
const HISTORY_SHOWN = 5;
const REMARKED_ON = ['Fenced', 'Contested', OVERRIDDEN, KEEPS_REJECTED_POD];
const VERDICT_COLOURS: Record<Verdict, keyof Style> = {
  Pass: 'green',
  Fail: 'red',
  NoData: 'yellow',
  SourceError: 'red',
};

/** What matters most comes first, since a short terminal cuts off the end. */
export function renderDetail(snapshot: Snapshot, display: Display): string[] {
  const { width, style } = display;
  const { release } = snapshot;
  const { phase, reason = '', weight = 0, attempt } = release.status;
  const underway = attempt?.purpose === 'Canary';
  const split = underway && !['Retiring', 'RollingBack', 'Finishing'].includes(attempt.stage);
  const byPods = release.spec.splitBy === 'Pods' ? ', by its share of the pods' : '';
  const load = isWorker(release.spec.target) ? 'Work' : 'Traffic';
  const traffic = split
    ? `${bar(weight / 100, width < 60 ? 10 : 20)} ${weight}% to the canary${byPods}`
    : 'all to the stable revision';
  const section = (title: string, lines: string[]) => (lines.length > 0 ? ['', style.bold(title), ...lines] : []);
  return [
    ...columns([[[objectKey(release), style.bold], phaseCell(phase, style), reason === phase ? '' : reason]], width),
    ...remarks(snapshot, style).flatMap((remark) => wrap(remark, width)),
    '',
    ...columns([[[load, style.bold], traffic]], width),
    ...section('Last rollback', columns(evidenceRows(release.status, load.toLowerCase()), width, INDENT)),
    ...section(
      'Orders',
      (attempt?.orders ?? []).flatMap((order) => wrap(describeOrder(order), width, INDENT)),
    ),
    ...section(underway ? 'Steps' : 'Steps of the next release', renderSteps(release, display)),
    ...section('Pods', columns(pods(snapshot, style), width, INDENT)),
    ...section(underway ? 'Checks' : 'Checks of the last canary', checks(snapshot, display)),
    ...section('History', history(snapshot, display)),
  ];
}

function remarks({ release }: Snapshot, style: Style): Cell[] {
  const { namespace, name, order } = release;
  const { message = '', reason = '', phase, conditions = [], rejectedPod } = release.status;
  const next = phase === 'RolledBack' ? 'retry' : { WaitingForApproval: 'promote', Paused: 'resume' }[reason];
  const warnings = [
    ...(isCurrent(release) ? [] : [UNSEEN]),
    ...(order ? [`The order "${order}" has yet to be carried out.`] : []),
    ...conditions.filter(({ type }) => REMARKED_ON.includes(type)).map((condition) => condition.message),
  ];
  const passing = knownHold(release.status.attempt)
    ? `To pass the guardrails: cdk8s-mesh promote ${name} -n ${namespace}`
    : '';
  const hint = next ? `To ${next}: cdk8s-mesh ${next} ${name} -n ${namespace}` : passing;
  const { group } = release.spec;
  const membership = group ? `To see its group: cdk8s-mesh status group/${group.name} -n ${namespace}` : '';
  const kept = rejectedPod && !message.includes(rejectedPod.logs) ? describeRejectedPod(rejectedPod) : '';
  return [
    message,
    kept,
    ...warnings.map((text): Cell => [text, style.yellow]),
    [hint, style.dim],
    [membership, style.dim],
  ];
}

function pods({ release: { status }, stable, canary, otherRevisions }: Snapshot, style: Style): Cell[][] {
  const row = (role: string, set?: ReplicaSetView): Cell[][] => {
    if (!set) return [];
    const count: Cell = [
      `${set.available}/${set.replicas} available`,
      set.available < set.replicas ? style.yellow : style.green,
    ];
    const detail: Cell = set.failure ? [set.failure, style.red] : [imagesIn(set.template).join(', '), style.dim];
    return [[role, set.revision, count, detail]];
  };
  const role = status.attempt?.givenUp ? 'leaving' : 'canary';
  return [
    ...row('stable', stable),
    ...row(role, canary === stable ? undefined : canary),
    ...otherRevisions.flatMap((set) => row('old', set)),
  ];
}

/** A check that has passed needs no more words. */
function checks({ release: { status } }: Snapshot, { width, style }: Display): string[] {
  const all = status.checks ?? [];
  const rows = all.map(({ name, verdict, advisory, value = '-', limit }): Cell[] => [
    name,
    advisory ? [`${verdict} (advisory)`, style.dim] : [verdict, style[VERDICT_COLOURS[verdict]]],
    limit ? `${value} (${limit})` : value,
  ]);
  const reasons = all.map(({ verdict, message }) =>
    verdict === 'Pass' || status.message?.includes(message) ? '' : message,
  );
  return linesByRow(rows, width, INDENT).flatMap((lines, i) => [
    ...lines,
    ...wrap([reasons[i], style.dim], width, INDENT + INDENT),
  ]);
}

function history({ release: { status } }: Snapshot, { width, style, now }: Display): string[] {
  const shown = (status.history ?? []).slice(0, HISTORY_SHOWN);
  const rows = shown.map(({ revision, result, message, endedAt }): Cell[] => [
    revision,
    phaseCell(result, style),
    `${duration(now - Date.parse(endedAt), 1)} ago`,
    [message, style.dim],
  ]);
  const orders = shown.map((outcome) => (outcome.orders ?? []).map(describeOrder));
  return linesByRow(rows, width, INDENT).flatMap((lines, i) => [
    ...lines,
    ...orders[i].flatMap((order) => wrap(order, width, INDENT + INDENT)),
  ]);
}

/** The rollback that is under way, or else the last release if that was rolled back and no canary has followed it. */
function lastRollback({ attempt, history }: ReleaseStatus): Attempt | Outcome | undefined {
  if (attempt?.purpose === 'Canary') return attempt.givenUp ? attempt : undefined;
  return history?.[0]?.result === 'RolledBack' ? history[0] : undefined;
}

/** What an engineer on call needs after a rollback, as rows of a title and a text. */
function evidenceRows(status: ReleaseStatus, load: string): Cell[][] {
  const { circumstances } = lastRollback(status) ?? {};
  if (!circumstances) return [];
  const { step, weight, images, failure } = circumstances;
  const responses = (revision: 'canary' | 'stable') =>
    failure?.responses && (failure.responses[revision].join(', ') || 'no request');
  const rows = [
    ['at', `${step === undefined ? 'outside the steps' : `step ${step}`}, with ${weight}% of the ${load}`],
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

function describeOrder(order: OrderRecord): string {
  const passed = order.passed ? `, past a guardrail: ${order.passed}` : '';
  return `${order.at.slice(0, 19)}Z  ${order.verb}${describeAttribution(order)}${passed}`;
}
