// How often the default checks are wrong: the real `decide()` on simulated traffic, beside Flagger's rule.
import { Trial } from '../test/release/model/trial';
import { seeded } from '../test/support/random';
import { underFlagger } from './judge/baseline';
import { meanHarm, percentOf, type Result } from './judge/result';
import { type Row, ROWS } from './judge/rows';
import { atLeast, atMost, median } from './report';

const RELEASES = Number(process.env.BENCH_RELEASES ?? 200);
const SEED = Number(process.env.CDK8S_MESH_SEED ?? 1);
const PATIENCE_SECONDS = 15 * 60;
/** By the rate: one and a half times what the checks cost when they looked every five seconds and only at errors. */
const MAX_HARM: Record<number, number> = { 10: 15.9, 100: 97.6 };

function judged(row: Row, seed: number): Result {
  const trial = new Trial(row.setting(seeded(~seed)), seed).play(PATIENCE_SECONDS);
  const heldAt = trial.run.status.attempt && trial.run.status.reason;
  const {
    run: {
      status: { phase },
    },
    traffic: { harmed },
    seconds,
  } = trial.play();
  const outcome = phase === 'Promoted' ? 'promoted' : phase === 'RolledBack' ? 'rolledBack' : 'held';
  return { outcome, seconds, harmed, heldAt };
}

function releases(row: Row, release: (seed: number) => Result): Result[] {
  return Array.from({ length: RELEASES }, (_, n) => release(SEED * 1e8 + ROWS.indexOf(row) * 1e5 + n));
}

const flagger = (row: Row, threshold: number, extraTick?: boolean) =>
  releases(row, (seed) => underFlagger(row.setting(seeded(~seed)), seed, threshold, extraTick));
const share = (results: Result[], outcome: Result['outcome']) =>
  percentOf(results, (result) => result.outcome === outcome);
const inTime = (results: Result[]) =>
  percentOf(results, ({ outcome, seconds }) => outcome === 'promoted' && seconds <= PATIENCE_SECONDS);
const percents = (...figures: number[]) => figures.map((figure) => `${figure.toFixed(1)}%`);

console.log('| Canary | req/s | Rolled back | Promoted | in 15 min | Median time | Flagger rolls back: 1 | 5 |');
console.log('|---|---|---|---|---|---|---|---|');
const table = ROWS.filter(({ name }) => new RegExp(process.env.BENCH_ROWS ?? '').test(name)).map((row) => {
  const ours = releases(row, (seed) => judged(row, seed));
  const baselines = row.fixed ? [flagger(row, 1), flagger(row, 5)] : [];
  console.log(
    `| ${[
      row.name,
      row.rate,
      ...percents(share(ours, 'rolledBack'), share(ours, 'promoted'), inTime(ours)),
      `${median(ours.map(({ seconds }) => seconds))} s`,
      ...percents(...baselines.map((results) => share(results, 'rolledBack'))),
    ].join(' | ')} |`,
  );
  return { row, ours, baselines };
});

console.log();
for (const {
  row,
  row: { name, kind, rate, fixed },
  ours,
  baselines,
} of table) {
  const what = `${name}, ${rate} req/s`;
  if (kind === 'good' || kind === 'bursty') {
    atMost(`${what}: rolled back`, share(ours, 'rolledBack'), kind === 'good' ? 1 : 3, '%');
    const timed = rate >= 10 || (fixed && kind === 'good' && rate >= 1);
    if (timed) atLeast(`${what}: promoted within 15 minutes`, inTime(ours), 95, '%');
    const waiting = percentOf(ours, ({ heldAt }) => heldAt === 'NoData' || heldAt === 'Stepping');
    if (rate < 1) atLeast(`${what}: holding after 15 minutes, and saying why`, waiting, 99, '%');
  }
  if ((kind === 'bad' || kind === 'broken') && rate >= 10) {
    atLeast(`${what}: rolled back`, share(ours, 'rolledBack'), 99, '%');
  }
  if (kind === 'bad' && rate < 10) atMost(`${what}: promoted`, share(ours, 'promoted'), 5, '%');
  if (kind === 'unseen') atMost(`${what}: requests harmed`, meanHarm(ours), 0);
  if (kind !== 'broken') continue;
  const [harm, best] = [meanHarm(ours), Math.min(...baselines.map(meanHarm))];
  atMost(`${what}: requests harmed`, harm, MAX_HARM[rate]);
  atMost(`${what}: that over Flagger's ${best.toFixed(1)}`, (100 * harm) / best, 33.3, '%');
  console.log(`        without its extra tick, Flagger's would be ${meanHarm(flagger(row, 1, false)).toFixed(1)}`);
}
