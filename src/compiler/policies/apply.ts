// Multiplies every row that reaches a service by the callers that have a policy for it.
import { quote } from '../../core/findings';
import { groupBy } from '../../core/manifests';
import { sameJson } from '../../release/same-json';
import { Backend, Caller, isSet, RequestPolicy, RouteTable, Row } from '../../routers/traffic/model';
import { serviceKey } from '../../routers/traffic/names';
import { Report, ReportAt, withoutRepeats } from '../../routers/traffic/problems';
import { FindService } from '../../routers/traffic/renderer';
import { blend } from '../backends';
import { EVERYONE, intersect, partition, sameCallers } from '../callers';
import { EffectivePolicy, merge } from './merge';
import { Clause, Policies } from './resolve';

/** Every overlap of callers is a row of its own, and their number can double with each policy. */
const MAX_CALLERS = 256;

interface Context {
  readonly policies: Policies;
  readonly find: FindService;
  readonly reportAt: ReportAt;
  /** By a port's clauses and the caller. Every rule that reaches a port needs the same. */
  readonly merges: Map<readonly Clause[], Map<Caller, EffectivePolicy>>;
}

export function applyPolicies(
  tables: readonly RouteTable[],
  policies: Policies,
  find: FindService,
  reportAt: ReportAt,
): RouteTable[] {
  const reports = new Map<string, Report>();
  const reportOnceAt: ReportAt = (owner) => {
    const report = reports.get(owner) ?? withoutRepeats(reportAt(owner));
    reports.set(owner, report);
    return report;
  };
  const context = { policies, find, reportAt: reportOnceAt, merges: new Map() };
  return tables.map((table) => ({ ...table, rows: table.rows.flatMap((row) => multiply(row, table.owner, context)) }));
}

/** A row for each caller that is treated differently, the most specific first, and then the row for all others. */
function multiply(row: Row, owner: string, context: Context): Row[] {
  const clausesOn = (backends: readonly Backend[]) =>
    backends.flatMap(({ service, port }) => context.policies.on(service, port));
  const direct = clausesOn(row.backends);
  if (direct.length === 0) return [row];

  const rowCallers = row.match.caller ?? EVERYONE;
  const clauses = [...direct, ...clausesOn(direct.flatMap(({ shift }) => shift ?? []))];
  const callers = partition(
    [rowCallers, ...clauses.flatMap(({ caller }) => intersect(caller, rowCallers) ?? [])],
    MAX_CALLERS,
  );
  if (!callers) {
    context.reportAt(direct[0].owner)(
      'invalid-policy',
      MAX_CALLERS,
      `the sources of this service's policies overlap in more than ${MAX_CALLERS} ways`,
      'tell the callers apart by namespace, or by one label that all of them have',
    );
    return [row];
  }
  const byPort = [...groupBy(row.backends, ({ service, port }) => `${serviceKey(service)}:${port}`).values()];
  return callers.map((caller) => rowFor(caller, row, byPort, owner, context));
}

function rowFor(
  caller: Caller,
  row: Row,
  byPort: readonly Backend[][],
  owner: string,
  { policies, find, reportAt, merges }: Context,
): Row {
  const mergedFor = ({ service, port }: Backend) => {
    const clauses = policies.on(service, port);
    const known = merges.get(clauses) ?? new Map<Caller, EffectivePolicy>();
    const merged = known.get(caller) ?? merge(clauses, caller, port, find(service)?.policy ?? {}, reportAt);
    merges.set(clauses, known.set(caller, merged));
    return merged;
  };
  const groups = byPort.map((backends) => ({ backends, merged: mergedFor(backends[0]) }));
  const effective = groups.map(({ merged }) => merged);

  const shifted = groups.some(({ merged }) => merged.shift)
    ? blend(
        groups.map(({ backends, merged }) => ({
          share: backends.reduce((sum, { share }) => sum + share, 0),
          backends: shift(backends, merged, owner, reportAt),
        })),
      )
    : row.backends;
  return {
    ...row,
    match: sameCallers(caller, row.match.caller ?? EVERYONE) ? row.match : { ...row.match, caller },
    policy: row.layer === 'http' ? withRequests(row.policy, effective, owner, reportAt) : row.policy,
    backends: shifted.map((backend) => ({ ...backend, override: mergedFor(backend).override })),
  };
}

/** A shift takes the place of the service as a whole. A rule that names one version keeps it. */
function shift(
  backends: readonly Backend[],
  { shift: instead, owners }: EffectivePolicy,
  route: string,
  reportAt: ReportAt,
): readonly Backend[] {
  if (!instead || !backends.some(({ pinned }) => pinned)) return instead ?? backends;
  if (backends.length > 1) {
    reportAt(owners.shift ?? route)(
      'colliding-shifts',
      route,
      `this policy's shift and a rule of ${quote(route)} both divide the same requests among versions of ` +
        `${quote(backends[0].service.name)}`,
      'send the rule to the service as a whole, or limit it to other callers',
    );
  }
  return backends;
}

/** A rule has one timeout and one retry policy, however many services it reaches. */
function withRequests(
  own: RequestPolicy,
  merged: readonly EffectivePolicy[],
  route: string,
  reportAt: ReportAt,
): RequestPolicy {
  const choose = <K extends keyof RequestPolicy>(field: K): RequestPolicy[K] => {
    const first = merged.find(({ request }) => isSet(request[field]));
    if (!first) return own[field];
    const rival = merged.find(
      ({ request }) => isSet(request[field]) && !sameJson(request[field], first.request[field]),
    );
    if (rival) {
      reportAt(rival.owners[field] ?? route)(
        'conflicting-policies',
        rival.request[field],
        `this policy and ${quote(first.owners[field])} set ${field} differently, ` +
          `and one rule of ${quote(route)} reaches both services`,
        'give both the same, or give each service a rule of its own',
      );
    }
    return first.request[field];
  };
  return { timeout: choose('timeout'), retries: choose('retries') };
}
