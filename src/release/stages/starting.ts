import { timestamp } from '../../core/time';
import { tick } from '../clock';
import { waitingForCopies } from '../config-copies';
import { overdue } from '../deadlines';
import { hooksOf } from '../hooks/consult';
import { APPLY_GRACE_MILLIS } from '../obstacle';
import { podsForStep, removeIdleTwins } from '../pods';
import { type Move, type Onward, type Report, revised, type Underway, type Wait, wants } from '../scene';
import { leftBehind } from '../services/mismatch';
import { expose } from './exposure';
import { aboutStep, AT_THE_START, hold } from './scrutiny';
import { enter, pause, settled } from './transitions';

/** Nothing has been touched yet. The release waits here for whatever must agree to its start. */
export function waiting(scene: Underway): Move {
  const { spec, state, attempt, deployment } = scene;
  const returning = state.formerTemplates
    ?.slice(0, spec.rollbackWindow ?? 0)
    .some((former) => wants(deployment, former));
  const skipping = spec.skipAnalysis && !attempt.hurried && !returning;
  const hurried = attempt.hurried || returning || skipping;
  const held =
    pause(scene) ??
    waitingForCopies(scene) ??
    waitingForServices(scene) ??
    (hurried ? undefined : hold(scene, 'confirm-rollout', AT_THE_START));
  const stay = (queuedAt: string | undefined, report: Report): Move => ({
    state: revised(scene, { queuedAt }).state,
    changes: removeIdleTwins(scene),
    report,
  });
  if (held) return 'next' in held ? held : stay(undefined, { phase: 'Paused', ...held });

  // Its place in the queue is stored first, so that the order outlasts a restart. The way back from a bad revision does
  // not queue.
  const { hasTurn } = scene.observed;
  if (hasTurn !== undefined && !returning && (!hasTurn || attempt.queuedAt === undefined)) {
    const message = `The controller caps the releases in progress, and revision ${attempt.revision} waits for its turn.`;
    return stay(attempt.queuedAt ?? timestamp(scene.now), { phase: 'Progressing', reason: 'Queued', message });
  }
  return start(revised(scene, { hurried: hurried || undefined, skipping: skipping || undefined }));
}

/** The Services of a commit may be applied after its Deployment. */
function waitingForServices(scene: Underway): Report | undefined {
  const mismatch = leftBehind(scene);
  if (!mismatch) return undefined;
  const warning = scene.notes.due(Date.parse(scene.attempt.startedAt) + APPLY_GRACE_MILLIS);
  return { ...mismatch, phase: warning ? 'Stalled' : 'Progressing', warning };
}

export function start(scene: Underway): Onward {
  const {
    attempt: { hurried },
    deployment: { replicas },
  } = scene;
  const prepares = hooksOf(scene, 'pre-rollout', 'confirm-traffic-increase').length > 0;
  return {
    next: enter(scene, hurried ? 'Growing' : prepares ? 'Preparing' : 'Stepping', { replicas, queuedAt: undefined }),
  };
}

/** Runs the first step's pods with no traffic, for the hooks that test them first. */
export function preparing(before: Underway): Move {
  const [first] = before.spec.steps;
  const exposure = expose(before, { weight: 0 }, { wanted: podsForStep(before.attempt.replicas, first) });
  const clock = tick(before.attempt.clock, exposure.complete && !pause(before), before.now);
  const scene = revised(exposure.scene, { clock });
  const stay = (wait: Wait): Move => ({
    state: scene.state,
    changes: exposure.changes,
    report: pause(scene) ?? { phase: 'Progressing', ...wait },
  });

  // Until the proxies have learnt of the fence, a test of the canary Service would reach stable pods.
  if (!settled(scene, clock)) {
    const wait = exposure.waitingFor ?? {
      reason: 'Preparing',
      message: `Waiting for the proxies to learn of revision ${scene.attempt.revision}.`,
    };
    return overdue(scene, clock, wait) ?? stay(wait);
  }
  const held =
    hold(scene, 'pre-rollout', AT_THE_START) ??
    (first.weight > 0 ? hold(scene, 'confirm-traffic-increase', aboutStep(scene, 0)) : undefined);
  if (!held) return { next: enter(scene, 'Stepping') };
  return 'next' in held ? held : stay(held);
}
