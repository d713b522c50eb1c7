import { sameJson } from '../release/same-json';
import { Row } from './model';

/** Groups the neighbouring rows of one rule that differ only in their match. */
export function runsOf(rows: readonly Row[]): Row[][] {
  const runs: Row[][] = [];
  for (const row of rows) {
    const run = runs.at(-1);
    if (row.rule && run?.[0].rule?.id === row.rule.id && sameJson({ ...run[0], match: row.match }, row)) run.push(row);
    else runs.push([row]);
  }
  return runs;
}
