// A trace in words.
import { describeField, quote } from '../../core/findings';
import { Destination, Fault, Headers, Retries, RuleRef, Trace } from '../../routers/common/trace/model';
import { Request } from '../../trace/request';
import { safe, Style } from '../terminal';
import { count, Locate } from './common';

interface Explained {
  readonly request: Request;
  readonly trace: Trace;
  readonly hints: readonly string[];
}

const LABEL_WIDTH = 10;

const OUTCOMES = {
  forward: 'forwarded',
  redirect: 'redirected',
  respond: 'answered',
  passthrough: 'passed through',
  'no-route': 'no route',
};

export function explanation(
  { request, trace, hints }: Explained,
  locate: Locate,
  { bold, dim, green, red }: Style,
): string[] {
  const section = (label: string, lines: readonly string[]) =>
    lines.map((line, i) => `${bold((i === 0 ? label : '').padEnd(LABEL_WIDTH))}${line}`);
  const plain = (label: string, ...lines: (string | false | undefined)[]) =>
    section(
      label,
      lines.flatMap((line) => (line ? safe(line) : [])),
    );
  const rule = (ref: RuleRef, paint = (text: string) => text) => {
    const { file, line } = locate(ref);
    const name = `${ref.object} ${describeField(ref.field)}${ref.name ? ` ${quote(ref.name)}` : ''}`;
    return `${paint(safe(name))}  ${dim(`${safe(file)}:${line}`)}`;
  };
  const destination = (each: Destination) => [
    safe(addressOf(each)),
    ...(each.problem ? [red(`      fails: ${safe(each.problem)}`)] : []),
    ...[...policyOf(each), ...headerChanges(trace.headers, each.headers)].map((line) => `      ${safe(line)}`),
  ];
  const { outcome, reason, status, location, body, path, authority, timeoutMillis, retries, fault } = trace;
  return [
    ...plain('Request', ...requestLines(request)),
    ...section(
      'Skipped',
      trace.skipped.flatMap((skip) => [rule(skip.rule), ...alternatives(skip.reason).map((line) => `  ${safe(line)}`)]),
    ),
    ...section('Rule', trace.rule ? [rule(trace.rule, green)] : []),
    ...plain(
      'Outcome',
      `${OUTCOMES[outcome]}${status ? ` (${status})` : ''}: ${reason}`,
      location && `to ${location}`,
      body && `body ${quote(body)}`,
    ),
    ...section('Goes to', trace.destinations.flatMap(destination)),
    ...section('Mirrors', (trace.mirrors ?? []).flatMap(destination)),
    ...plain('Path', path && `${path}${path === request.path ? '' : ` (was ${request.path})`}`),
    ...plain('Host', authority !== request.host && authority && `${authority} (was ${request.host})`),
    ...plain('Headers', ...headerChanges(request.headers, trace.headers)),
    ...plain('Response', ...headerChanges({}, trace.responseHeaders)),
    ...plain('Timeout', path && (timeoutMillis ? describeMillis(timeoutMillis) : 'none')),
    ...plain('Retries', retries && retriesOf(retries)),
    ...plain('Fault', ...(fault ? faultsOf(fault) : [])),
    ...plain('Hint', ...hints),
  ];
}

/** Splits a skipped rule's reason into one for each of its matches, at the semicolons outside quoted values. */
const alternatives = (reason: string): string[] =>
  (reason.match(/("(\\.|[^"\\])*"|[^;])+/g) ?? []).map((part) => part.trim());

function requestLines(request: Request): string[] {
  const { host, port, protocol, method, path, headers, gateway } = request;
  const target = `${host.replace(/:\d+$/, '')}${port ? `:${port}` : ''}`;
  return [
    protocol === 'http' ? `${method} ${target}${path}` : `${protocol?.toUpperCase()} to ${target}`,
    ...Object.entries(headers ?? {}).map(([name, value]) => `${name}: ${value}`),
    gateway ? `through the gateway ${gateway}` : `from ${callerOf(request)}${labelsOf(request.labels)}`,
  ];
}

function callerOf({ fromCanary, fromStable, namespace = 'default' }: Request): string {
  if (fromCanary) return `a canary pod of ${fromCanary}`;
  return fromStable ? `a stable pod of ${fromStable}` : `a pod in the namespace ${namespace}`;
}

function labelsOf(labels: Headers = {}): string {
  const pairs = Object.entries(labels).map((pair) => pair.join('='));
  return pairs.length > 0 ? ` (${pairs.join(', ')})` : '';
}

function addressOf({ weight, host, port, subset, labels }: Destination): string {
  const percent = `${Number(weight.toFixed(2))}%`.padStart(4);
  return `${percent}  ${host}:${port}${subset ? `, subset ${subset}${labelsOf(labels)}` : ''}`;
}

function policyOf({ trafficPolicy, policyFrom }: Destination): string[] {
  const settings = (value: unknown, path: string[]): string[] =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.entries(value).flatMap(([key, member]) => settings(member, [...path, key]))
      : [`  ${path.join('.')}: ${typeof value === 'string' ? value : quote(value)}`];
  const lines = settings(trafficPolicy, []);
  return lines.length > 0 ? [`under DestinationRule ${policyFrom}`, ...lines] : [];
}

function headerChanges(before: Headers = {}, after: Headers = before): string[] {
  return [
    ...Object.entries(after)
      .filter(([name, value]) => before[name] !== value)
      .map(([name, value]) => `sets ${name}: ${value}`),
    ...Object.keys(before)
      .filter((name) => !Object.hasOwn(after, name))
      .map((name) => `removes ${name}`),
  ];
}

const describeMillis = (millis: number): string => (millis < 1000 ? `${millis}ms` : `${millis / 1000}s`);

function retriesOf({ attempts, retryOn, perTryTimeoutMillis: each }: Retries): string {
  return attempts === 0
    ? 'none'
    : `up to ${count(attempts, 'time')}${each ? `, ${describeMillis(each)} each` : ''}, on ${retryOn.join(', ')}`;
}

function faultsOf({ delayPercent, delayMillis = 0, abortPercent, httpStatus, grpcStatus }: Fault): string[] {
  return [
    ...(delayPercent > 0 ? [`${delayPercent}% delayed by ${describeMillis(delayMillis)}`] : []),
    ...(abortPercent > 0 ? [`${abortPercent}% aborted with ${httpStatus ?? grpcStatus}`] : []),
  ];
}
