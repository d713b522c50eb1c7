// What several policies mean together for one caller.
import { quote } from '../../core/findings';
import { Backend, Caller, ConnectionPolicy, isSet } from '../../routers/traffic/model';
import { digest } from '../../routers/traffic/names';
import { ReportAt } from '../../routers/traffic/problems';
import { covers, describeCaller, EVERYONE, intersect, sameCallers } from '../callers';
import { Clause, hasSettings, Settings } from './resolve';

export interface EffectivePolicy extends Pick<Settings, 'request' | 'shift'> {
  readonly override?: Backend['override'];
  /** The policy that each of these came from. */
  readonly owners: { readonly timeout?: string; readonly retries?: string; readonly shift?: string };
}

const BLOCKS = ['connectionPool', 'outlierDetection'] as const;

/**
 * Each field comes from the most specific clause that sets it. Where none is most specific and they differ, that is an
 * error.
 */
export function merge(
  all: readonly Clause[],
  caller: Caller,
  port: number,
  base: ConnectionPolicy,
  reportAt: ReportAt,
): EffectivePolicy {
  const clauses = all.filter((clause) => covers(clause.caller, caller));
  if (clauses.length === 0) return { request: {}, owners: {} };
  const pick = <T>(field: string, read: (clause: Clause) => T | undefined) => {
    const setting = clauses.filter((clause) => read(clause) !== undefined);
    if (setting.length === 0) return {};
    const [first, ...others] = setting.filter((clause) => !setting.some((other) => outranks(other, clause)));
    const rival = others.find((other) => digest(read(other)) !== digest(read(first)));
    if (rival) reportConflict(field, first, rival, read(rival), reportAt);
    return { value: read(first), owner: first.owner };
  };

  // Istio replaces a whole block, so one that a policy touches is written out with the base's other fields.
  const block = (name: (typeof BLOCKS)[number]) => {
    const blocks = clauses.flatMap(({ connection }) => connection[name] ?? []);
    const fields = [...new Set(blocks.flatMap(Object.keys))].flatMap((field) => {
      const { value } = pick(
        `${name}.${field}`,
        ({ connection }) => (connection[name] as Record<string, number> | undefined)?.[field],
      );
      return value === undefined ? [] : [[field, value] as const];
    });
    return blocks.length > 0 ? { ...base[name], ...Object.fromEntries(fields) } : undefined;
  };
  const policy: ConnectionPolicy = {
    tlsMode: pick('tlsMode', ({ connection }) => connection.tlsMode).value,
    loadBalancer: pick('loadBalancer', ({ connection }) => connection.loadBalancer).value,
    ...Object.fromEntries(BLOCKS.map((name) => [name, block(name)])),
  };
  const timeout = pick('timeout', ({ request }) => request.timeout);
  const retries = pick('retries', ({ request }) => request.retries);
  const shift = pick('shift', (clause) => clause.shift);
  const overriding = clauses.filter(({ connection }) => hasSettings(connection));
  return {
    request: { timeout: timeout.value, retries: retries.value },
    shift: shift.value,
    override: hasSettings(policy) ? { name: nameOf(overriding, port), policy } : undefined,
    owners: { timeout: timeout.owner, retries: retries.owner, shift: shift.owner },
  };
}

function outranks(a: Clause, b: Clause): boolean {
  return sameCallers(a.caller, b.caller) ? a.portOnly && !b.portOnly : covers(b.caller, a.caller);
}

function reportConflict(field: string, a: Clause, b: Clause, value: unknown, reportAt: ReportAt): void {
  const both = describeCaller(intersect(a.caller, b.caller) ?? a.caller);
  const fix = sameCallers(a.caller, b.caller)
    ? 'keep it in one of them'
    : 'make the sources disjoint, or decide it in a policy for exactly those callers';
  reportAt(b.owner)(
    field === 'shift' ? 'colliding-shifts' : 'conflicting-policies',
    value,
    `this policy and ${quote(a.owner)} both apply to ${both}, and set ${field} differently`,
    fix,
  );
}

/**
 * A subset is named for its callers, not for its settings, so that a changed limit replaces no subset under traffic.
 */
function nameOf(clauses: readonly Clause[], port: number): string {
  const { namespace, labels } = clauses.reduce((common, { caller }) => intersect(common, caller) ?? common, EVERYONE);
  const onPort = clauses.some(({ portOnly }) => portOnly);
  // The digest keeps apart what the words alone would not: a namespace "a-80" from port 80 for namespace "a".
  const exact = isSet(labels) || onPort ? digest([namespace, labels, onPort && port]).slice(0, 6) : undefined;
  return ['from', namespace, exact].filter((part) => part !== undefined).join('-');
}
