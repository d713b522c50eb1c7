// A release's steps as a list, with the current one marked.
import type { Release } from '../../../kube/views';
import type { StepSpec } from '../../../release/api/spec';
import type { Attempt, Clock } from '../../../release/api/status';
import { bar, type Cell, columns, duration, wrap } from '../text';
import type { Display } from './summary';

const MAX_SHOWN = 7;

interface Part {
  readonly label: string;
  readonly seconds: number;
}

/** The steps and the promotion, with a bar for the one under way. A long list is cut to those around it. */
export function renderSteps({ spec, status: { attempt } }: Release, { width, style, now }: Display): string[] {
  const promotion = spec.withinMaxSurge ? 'promote in batches' : 'promote';
  const parts: Part[] = [
    ...spec.steps.map((step) => ({ label: labelOf(step), seconds: step.durationSeconds })),
    { label: spec.bakeSeconds ? 'bake, promote' : promotion, seconds: attempt?.hurried ? 0 : (spec.bakeSeconds ?? 0) },
  ];
  if (attempt?.purpose !== 'Canary') return wrap(parts.map(({ label }) => label).join(' › '), width, '  ');
  const current = positionOf(attempt, spec.steps.length);
  const dimmed = (...texts: string[]) => texts.map((text): Cell => [text, style.dim]);
  const rows = parts.map(({ label, seconds }, i): Cell[] => {
    const name = i < spec.steps.length ? `${i + 1}. ${label}` : label;
    const length = seconds > 0 ? duration(seconds * 1000) : '';
    if (i > current) return dimmed(`· ${name}`, length);
    if (i < current && attempt.hurried && i >= attempt.step) return dimmed(`- ${name}`, 'skipped');
    if (i < current) return [[`✓ ${name}`, style.green], length];
    if (attempt.givenUp) return [[`✗ ${name}`, style.red], 'rolling back'];
    const timed = seconds > 0 && ['Stepping', 'Switching'].includes(attempt.stage);
    return [
      [`▸ ${name}`, style.cyan],
      timed ? progress(attempt.clock, seconds, now, width < 60 ? 10 : 20) : attempt.stage.toLowerCase(),
    ];
  });
  const from = Math.max(0, Math.min(current - 2, rows.length - MAX_SHOWN));
  const more = (count: number, side: string): Cell[][] => (count > 0 ? [[[`  ${count} ${side}`, style.dim]]] : []);
  return columns(
    [...more(from, 'before'), ...rows.slice(from, from + MAX_SHOWN), ...more(rows.length - from - MAX_SHOWN, 'more')],
    width,
    '  ',
  );
}

function positionOf({ stage, step, givenUp, finalWeight, hurried }: Attempt, steps: number): number {
  if (stage === 'Waiting') return -1;
  // In a rollback the stage no longer tells how far the attempt had come, but a final weight or skipped steps do.
  const promoting = givenUp ? finalWeight !== undefined || hurried : stage !== 'Preparing' && stage !== 'Stepping';
  return promoting ? steps : Math.min(step, steps - 1);
}

function labelOf({ weight, testers, mirror, scale, approval }: StepSpec): string {
  return [
    `${weight}%`,
    testers && 'testers',
    mirror && `mirror ${mirror}%`,
    scale && `scale ${scale}%`,
    approval && 'approval',
  ]
    .filter(Boolean)
    .join(', ');
}

function progress({ running, since, elapsedMillis }: Clock, seconds: number, now: number, width: number): string {
  const length = seconds * 1000;
  const elapsed = Math.min(length, elapsedMillis + (running ? Math.max(0, now - Date.parse(since)) : 0));
  return `${bar(elapsed / length, width)} ${duration(elapsed)} of ${duration(length)}${running ? '' : ', on hold'}`;
}
