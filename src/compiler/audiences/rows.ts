// Gives every row that reaches a canary its copies for testers and for users with a cookie, and its mirror. At rest
// they change nothing.
import { quote } from '../../core/findings';
import { cookieValue } from '../../release/affinity';
import { Role } from '../../release/observed';
import { describeRow } from '../../routers/gateway-api/render/limits';
import { Backend, RouteTable, Row, runsOf, Tester } from '../../routers/traffic/model';
import { keyOf } from '../../routers/traffic/names';
import { cookieName } from '../../routers/traffic/pairs';
import { once, Report } from '../../routers/traffic/problems';
import { narrow, shadows } from './matches';

export function withAudiences(table: RouteTable, report: Report): RouteTable {
  if (!table.rows.some(({ backends }) => backends.some(({ audience }) => audience))) return table;
  const reportOnce = once(report);
  const rows: Row[] = [];
  for (const run of runsOf(table.rows)) {
    const [{ layer, backends }] = run;
    const addressed = layer === 'http' ? backends.filter(({ audience }) => audience) : [];
    const services = [...new Map(addressed.map((to) => [keyOf(to.service), to])).values()];
    const sticky = services.filter(({ audience }) => audience?.affinity).map(({ service }) => service.name);
    if (sticky.length > 1) {
      reportOnce(
        'unsupported-feature',
        sticky,
        `${describeRow(run[0])} divides its requests among ${sticky.map(quote).join(' and ')}, which each have affinity`,
        'give each service a rule of its own, or leave the affinity to one',
      );
    }
    // A rule that can never match is its author's slip, and stays for the rules to report. A copy that cannot is left
    // out.
    const dead = run.filter((row) => services.length > 0 && rows.some((earlier) => shadows(earlier, row)));
    const live = run.filter((row) => !dead.includes(row));
    for (const row of services.reduce((some, backend) => copiesFor(backend, some, reportOnce), live)) {
      if (services.length === 0 || !rows.some((earlier) => shadows(earlier, row))) rows.push(row);
    }
    rows.push(...dead);
  }
  return { ...table, rows };
}

/** The rows for testers come first, then those for users with a cookie, and last those for everyone else. */
function copiesFor(backend: Backend, rows: readonly Row[], report: Report): Row[] {
  const { service, audience: { testers = [], affinity } = {} } = backend;
  const cast = (row: Row, role: Role): Row => ({
    ...row,
    backends: row.backends.map((to) => (to.canary && keyOf(to.service) === keyOf(service) ? { ...to, role } : to)),
  });
  const those = (some: readonly Row[], role: Role, tests: readonly Tester[]) =>
    some.flatMap((row) =>
      tests.flatMap((condition) => {
        const match = narrow(row.match, condition);
        if (match === 'inexpressible') {
          const name = 'cookie' in condition ? 'cookie' : condition.header;
          report(
            'unsupported-feature',
            name,
            `the strategy of ${quote(service.name)} needs a condition on the header ${quote(name)}, which cannot be joined with that of ${describeRow(row)}`,
            name === 'cookie'
              ? 'match at most two cookies in the rule, with its prop cookies'
              : 'give the testers a header of their own',
          );
        }
        return typeof match === 'string' ? [] : [cast({ ...row, match }, role)];
      }),
    );

  return runsOf(rows).flatMap((run) => {
    const others = run.map((row) => mirrored(row, backend));
    if (!affinity) return [...those(run, 'testers', testers), ...others];
    const cookie = cookieName(affinity, service);
    return [
      ...those(run, 'testers', testers),
      ...those(run, 'canary-users', [{ cookie, value: cookieValue('canary') }]),
      ...those(others, 'stable-users', [{ cookie, value: cookieValue('stable') }]),
      ...others.map((row) => cast(row, 'new-users')),
    ];
  });
}

/**
 * A mirror copies from the whole rule, so one with other backends too would send the canary requests that were never
 * the service's.
 */
function mirrored(row: Row, { service, canary, audience, port, override }: Backend): Row {
  if (!canary || !audience?.mirrored || row.backends.length > 1) return row;
  const backend = { service: { ...service, name: canary }, port, override, share: 1 };
  return { ...row, mirrors: [...(row.mirrors ?? []), { backend, percent: 0 }] };
}
