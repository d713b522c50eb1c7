// Specs on which the validator and the API server must agree. Each is given by what it changes in a plain one.
import { type ReleaseSpec, SPEC_DEFAULTS, specProblems } from '../../src/release/api/spec';

const target = { deployment: 'web', stableService: 'web', canaryService: 'web-canary' };
const MONTH = 30 * 86_400;
const URL = 'https://example.com/hook';

export const specWith = (change: object): object => ({
  target,
  steps: [{ weight: 10, durationSeconds: 1 }],
  ...change,
});

/** What the controller finds wrong with such a spec, once the API server has filled in its defaults. */
export const problemsWith = (change: object): string[] =>
  specProblems({ ...SPEC_DEFAULTS, checks: [], ...specWith(change) } as unknown as ReleaseSpec);

const many = (length: number, item: object) => Array.from({ length }, (_, i) => ({ ...item, name: `item-${i}` }));
const step = (change: object) => ({ steps: [{ weight: 10, durationSeconds: 1, ...change }] });
const check = (change: object) => ({ checks: [{ name: 'a', ...change }] });
const query = (change: object) => check({ query: { promql: 'up', max: '1', ...change } });
const JOBS = { good: { metric: 'done_total' }, bad: { metric: 'failed_total' }, maxRatio: '1.5' };
const counters = (change: object) => check({ counters: { ...JOBS, ...change } });
const json = (change: object) => check({ json: { url: URL, pointer: '', max: '1', ...change } });
const hook = (change: object) => ({ hooks: [{ name: 'a', type: 'event', url: URL, ...change }] });
const alert = (change: object) => ({ alerts: [{ name: 'a', format: 'Json', ...change }] });
const WINDOW = { days: ['Monday'], start: '09:00', end: '17:00', timeZone: 'Europe/Berlin' };
const FREEZE = { start: '2027-12-24T00:00', end: '2028-01-03T09:00', timeZone: 'UTC', reason: 'holidays' };
const window = (change: object) => ({ guardrails: { windows: [{ ...WINDOW, ...change }] } });
const freeze = (change: object) => ({ guardrails: { freezes: [{ ...FREEZE, ...change }] } });
const holds = (...queries: string[]) => ({ guardrails: { queries: queries.map((promql) => ({ name: 'a', promql })) } });
const twice = (change: object) => Object.fromEntries(Object.entries(change).map(([key, [one]]) => [key, [one, one]]));
const steps = (length: number) => ({ steps: Array.from({ length }, () => ({ weight: 1, durationSeconds: 0 })) });

/** Each has one fault: the field that the API server names, and what the validator says. */
export const BAD_SPECS: readonly (readonly [change: object, field: string, problem: string])[] = [
  [{ target: undefined }, 'spec.target', 'the target is missing'],
  [{ target: { ...target, canaryService: 'web' } }, 'spec.target', 'must name different Services'],
  [{ target: { ...target, deployment: 'Web' } }, 'spec.target.deployment', `the Deployment's name is "Web"`],
  [{ target: { ...target, canaryService: 'a'.repeat(64) } }, 'spec.target.canaryService', 'longer than 63'],
  [steps(0), 'spec.steps', 'the number of steps is 0'],
  [steps(101), 'spec.steps', 'the number of steps is 101'],
  [step({ weight: 101 }), 'spec.steps[0].weight', 'the weight of step 1 is 101'],
  [step({ scale: -1 }), 'spec.steps[0].scale', 'the scale of step 1 is -1'],
  [step({ mirror: 0.5 }), 'spec.steps[0].mirror', 'the mirrored share of step 1 is 0.5'],
  [step({ durationSeconds: MONTH + 1 }), 'spec.steps[0].durationSeconds', 'the duration of step 1 in seconds'],
  [step({ approval: 'yes' }), 'spec.steps[0].approval', 'the approval of step 1 must be a boolean'],
  [{ minRequests: 0 }, 'spec.minRequests', 'the minimum of requests is 0'],
  [{ minRequests: 1e9 + 1 }, 'spec.minRequests', 'the minimum of requests is 1000000001'],
  [{ evidenceDeadlineSeconds: 0 }, 'spec.evidenceDeadlineSeconds', 'the evidence deadline in seconds is 0'],
  [{ progressDeadlineSeconds: 0 }, 'spec.progressDeadlineSeconds', 'the progress deadline in seconds is 0'],
  [{ onEvidenceDeadline: 'Wait' }, 'spec.onEvidenceDeadline', 'must be one of Hold, RollBack, Promote'],
  [{ settleSeconds: -1 }, 'spec.settleSeconds', 'the settle delay in seconds is -1'],
  [{ bakeSeconds: MONTH + 1 }, 'spec.bakeSeconds', 'the bake time in seconds'],
  [{ rollbackWindow: 11 }, 'spec.rollbackWindow', 'the rollback window is 11'],
  [{ keepRejectedPodSeconds: MONTH }, 'spec.keepRejectedPodSeconds', 'the time to keep a rejected pod'],
  [{ telemetry: 'Consul' }, 'spec.telemetry', 'the telemetry is "Consul"'],

  [window({ days: [] }), 'spec.guardrails.windows[0].days', 'the number of days is 0'],
  [window({ days: ['Mon'] }), 'spec.guardrails.windows[0].days[0]', 'must be one of Sunday'],
  [
    window({ start: '9:00' }),
    'spec.guardrails.windows[0].start',
    'the start of release window 1 must be a time of day',
  ],
  [window({ end: '24:01' }), 'spec.guardrails.windows[0].end', 'must be a time of day'],
  [window({ end: '09:00' }), 'spec.guardrails.windows[0]', 'end at another time'],
  [freeze({ end: '2027-12-23T00:00' }), 'spec.guardrails.freezes[0]', 'freeze 1 must end after it starts'],
  [holds(' '), 'spec.guardrails.queries[0].promql', 'must not be blank'],
  [holds('{{ canaryPods }}'), 'spec.guardrails.queries[0].promql', 'is unknown; there are namespace, deployment'],
  [holds('up', 'up'), 'spec.guardrails.queries', 'two hold queries are named "a"'],

  [check({}), 'spec.checks[0]', 'check "a" must set exactly one of successRate, latency'],
  [check({ restarts: {}, successRate: { minPercent: '9' } }), 'spec.checks[0]', 'must set exactly one of'],
  [check({ restarts: {}, name: '' }), 'spec.checks[0].name', 'must have from 1 to 63 characters'],
  [twice(query({})), 'spec.checks', 'two checks are named "a"'],
  [{ checks: many(21, { successRate: { minPercent: '9' } }) }, 'spec.checks', 'the checks must be at most 20'],
  [{ checks: many(22, { restarts: {} }) }, 'spec.checks', 'the number of checks is 22'],
  ...['0', '0.000', '100.000001', '1e1', '9.1234567'].map(
    (minPercent) =>
      [
        check({ successRate: { minPercent } }),
        'spec.checks[0].successRate.minPercent',
        `the success rate of check "a" is ${minPercent};`,
      ] as const,
  ),
  [check({ latency: { percentile: '0', maxMillis: 1 } }), 'spec.checks[0].latency.percentile', 'the percentile of'],
  [
    check({ latency: { percentile: '99', maxMillis: 3_600_001 } }),
    'spec.checks[0].latency.maxMillis',
    'the latency limit of check "a" in milliseconds',
  ],
  [check({ errorsAgainstStable: { maxRatio: '0.99' } }), 'spec.checks[0].errorsAgainstStable.maxRatio', 'from 1 to'],
  [check({ latencyAgainstStable: { maxRatio: '1000' } }), 'spec.checks[0].latencyAgainstStable.maxRatio', 'to 999'],
  [
    check({ latencyAgainstStable: { maxRatio: '2', warmUpSeconds: -1 } }),
    'spec.checks[0].latencyAgainstStable.warmUpSeconds',
    'the warm-up of check "a" in seconds is -1',
  ],
  [counters({ bad: { metric: 'up} or x{' } }), 'spec.checks[0].counters.bad.metric', `the metric's name of check "a"`],
  [
    counters({ bad: { metric: 'up', labels: [{ name: 'a="b",c', value: '' }] } }),
    'spec.checks[0].counters.bad.labels[0].name',
    "the label's name",
  ],
  [counters({ minPercent: '101' }), 'spec.checks[0].counters.minPercent', 'the success rate of check "a" is 101'],
  [query({ promql: ' \n' }), 'spec.checks[0].query.promql', 'the query of check "a" must not be blank'],
  [query({ promql: 'u'.repeat(8193) }), 'spec.checks[0].query.promql', 'longer than 8192'],
  [query({ promql: '{{window}} {{ target }}' }), 'spec.checks[0].query.promql', 'the variable "target" of check "a"'],
  [query({ promql: 'up{{}}' }), 'spec.checks[0].query.promql', 'the variable ""'],
  [query({ max: undefined }), 'spec.checks[0].query', 'the value of check "a" has no bound'],
  [query({ min: '1e1', max: '9' }), 'spec.checks[0].query', 'the range of check "a" is empty: 1e1 is above 9'],
  ...['', 'NaN', 'Infinity', '1e999', '-1e999', '5%'].map(
    (max) => [query({ max }), 'spec.checks[0].query.max', 'is not a finite number'] as const,
  ),
  [query({ failureLimit: 1001 }), 'spec.checks[0].query.failureLimit', 'the failure limit of check "a" is 1001'],
  [query({ intervalSeconds: 0 }), 'spec.checks[0].query.intervalSeconds', 'the interval of check "a" in seconds'],
  [check({ datadog: { query: 'a{b}' } }), 'spec.checks[0].datadog', 'has no bound'],
  [check({ datadog: { query: 'a{b:{{canaryBackends}}}', max: '1' } }), 'spec.checks[0].datadog.query', 'is unknown'],
  [json({ max: undefined }), 'spec.checks[0].json', 'has no bound'],
  [json({ equals: 'ok' }), 'spec.checks[0].json', 'compared both with a range and with a text'],
  [json({ pointer: 'data' }), 'spec.checks[0].json.pointer', 'is no JSON Pointer'],
  [json({ pointer: '/a~2' }), 'spec.checks[0].json.pointer', 'is no JSON Pointer'],
  [json({ url: 'http://{{namespace}}.example.com' }), 'spec.checks[0].json', 'without credentials or variables'],
  [json({ url: 'http://me:hunter2@example.com' }), 'spec.checks[0].json', 'without credentials or variables'],
  [json({ url: `${URL}?q={{ namespace }} up` }), 'spec.checks[0].json', 'hold no spaces'],
  [json({ url: `${URL}/{{pod}}` }), 'spec.checks[0].json', 'the variable "pod"'],
  [json({ body: '"{{pod}}"' }), 'spec.checks[0].json.body', 'the variable "pod"'],
  [json({ errorPointers: ['error'] }), 'spec.checks[0].json.errorPointers[0]', 'is no JSON Pointer'],
  [json({ periodSeconds: 0 }), 'spec.checks[0].json.periodSeconds', 'the period of check "a" in seconds is 0'],
  [check({ newRelic: { nrql: 'SELECT {{from}}', max: '1' } }), 'spec.checks[0].newRelic.nrql', 'the variable "from"'],
  [check({ cloudWatch: { query: 'SEARCH()' } }), 'spec.checks[0].cloudWatch', 'has no bound'],

  ...['ftp://example.com', 'example.com', 'http:///a', 'http://a/b c', 'http://a:port/', 'http://<host>/'].map(
    (url) => [hook({ url }), 'spec.hooks[0]', 'the URL of hook "a" must start with http://'] as const,
  ),
  [hook({ url: 'http://me:hunter2@example.com' }), 'spec.hooks[0]', 'holds credentials'],
  [hook({ url: `${URL}${'a'.repeat(2048)}` }), 'spec.hooks[0].url', 'longer than 2048'],
  [hook({ type: 'after' }), 'spec.hooks[0].type', 'the type of hook "a" is "after"'],
  [hook({ metadata: { rate: 5 } }), 'spec.hooks[0].metadata.rate', 'the metadata "rate" of hook "a" must be a string'],
  [hook({ timeoutSeconds: 3601 }), 'spec.hooks[0].timeoutSeconds', 'the timeout of hook "a" in seconds is 3601'],
  [hook({ failureLimit: 1001 }), 'spec.hooks[0].failureLimit', 'the failure limit of hook "a" is 1001'],
  [hook({ deadlineSeconds: 0 }), 'spec.hooks[0].deadlineSeconds', 'the deadline of hook "a" in seconds is 0'],
  [hook({ url: undefined }), 'spec.hooks[0]', 'must set exactly one of url, job'],
  [hook({ type: 'pre-rollout', job: { cronJob: 'smoke' } }), 'spec.hooks[0]', 'must set exactly one of url, job'],
  [hook({ url: undefined, job: { cronJob: 'smoke' } }), 'spec.hooks[0]', 'can run a Job only with the type'],
  [check({ job: { cronJob: '../backup' } }), 'spec.checks[0].job.cronJob', "the CronJob's name"],
  [check({ job: { cronJob: 'load', timeoutSeconds: 0 } }), 'spec.checks[0].job.timeoutSeconds', 'in seconds is 0'],
  [twice(hook({})), 'spec.hooks', 'two hooks are named "a"'],
  [{ hooks: many(21, { type: 'event', url: URL }) }, 'spec.hooks', 'the number of hooks is 21'],
  [alert({}), 'spec.alerts[0]', 'alert "a" must set exactly one of url, secretUrl'],
  [alert({ url: URL, secretUrl: 'chat' }), 'spec.alerts[0]', 'must set exactly one of url, secretUrl'],
  [alert({ url: 'https://hunter2@example.com' }), 'spec.alerts[0]', 'holds credentials'],
  [alert({ name: `${URL}/hunter2`, secretUrl: `${URL}/hunter2` }), 'spec.alerts[0]', 'not the address itself'],
  [twice(alert({ url: URL })), 'spec.alerts', 'two alerts are named "a"'],
];

/** Only a whole parser of URLs finds these faults, so the API server stores them and the controller stalls. */
export const BEYOND_THE_CRD: readonly object[] = [hook({ url: 'http://a:65536/' }), hook({ url: 'http://1.2.3.999/' })];

const longest = (start: string, part: string, length: number) =>
  start + part.repeat(Math.floor((length - start.length) / part.length));
const LONGEST_URL = longest(`${URL}/`, '{{window}}', 2048);

/** The edges of what is valid, among them the oddities that the first controllers accepted. */
export const GOOD_SPECS: readonly object[] = [
  window({ start: '22:00', end: '02:00' }),
  window({ start: '00:00', end: '24:00', timeZone: 'America/Argentina/Buenos_Aires' }),
  freeze({}),
  holds('ALERTS{namespace="{{ namespace }}"}'),
  {},
  steps(100),
  step({ weight: 100, scale: 100, mirror: 100, durationSeconds: MONTH, testers: true, approval: true }),
  { minRequests: 1e9, settleSeconds: 0, rollbackWindow: 10, telemetry: 'Linkerd', pausedBy: 'AdmissionPolicy' },
  ...['0.000001', '100', '100.000000', '099'].map((minPercent) => check({ successRate: { minPercent } })),
  check({ latency: { percentile: '99.9', maxMillis: 3_600_000, warmUpSeconds: 0 } }),
  check({ errorsAgainstStable: { maxRatio: '1' }, advisory: true }),
  check({ latencyAgainstStable: { maxRatio: '999.999999' } }),
  counters({ minPercent: '99', bad: { metric: 'a:b', labels: [{ name: 'c', value: '"\\{{', except: true }] } }),
  { telemetry: 'OpenTelemetry', probes: { paths: ['/up'], perMinute: 12 } },
  { checks: [...many(20, { successRate: { minPercent: '9' } }), { name: 'crashes', restarts: {} }] },
  check({ name: 'container-restarts', query: { promql: 'up', max: '0' } }),
  query({ promql: 'up{a="{{ namespace }}"} {{\u00a0window\t}} {{{canaryPods}}} {{ open' }),
  ...['-5', '+5', '.5', '5.', '1E-7', '1e+21', '-0', ' 5 ', '0x10', '0b11'].map((max) => query({ min: '-9', max })),
  check({ datadog: { query: 'avg:lag{pod_name:{{ canaryPods }}}', max: '1' } }),
  query({ min: '1', max: '1.0', failureLimit: 1000 }),
  json({ max: undefined, equals: '', pointer: '/a~0b/~1/' }),
  json({ max: undefined, equals: '\u{1f44d}'.repeat(1024) }),
  json({ url: 'http://judge:8080?rev={{ canaryRevision }}&for={{window}}#top' }),
  ...[
    'HTTP://EXAMPLE.COM',
    'http://[::1]:80/a',
    'http://a_b.svc.:/',
    'http://b\u00fccher.example/%zz?to=me@example.com',
    'http://@example.com\\a',
    'https://10.0.0.1:65535#a',
  ].map((url) => hook({ url })),
  hook({ url: undefined, type: 'confirm-promotion', job: { cronJob: 'a'.repeat(52), failureLimit: 0 } }),
  check({ job: { cronJob: 'load', timeoutSeconds: 86_400, repeat: true } }),
  hook({ metadata: { cmd: 'hey' }, timeoutSeconds: 3600, failureLimit: 0 }),
  alert({ secretUrl: 'chat-1', severity: 'Error' }),
  // The costliest specs for CEL must stay within the API server's budget.
  ...[
    { query: { promql: longest('', '{{window}}', 8192), min: '1', max: '2' } },
    { json: { url: LONGEST_URL, pointer: longest('', '/a', 1024), min: '1', max: '2' } },
    { json: { url: LONGEST_URL, body: longest('', '{{to}}', 8192), pointer: '', errorPointers: ['/a'], max: '2' } },
    { newRelic: { nrql: longest('SELECT ', '{{namespace}}', 8192), max: '2' } },
    { cloudWatch: { query: longest('SEARCH', '{{namespace}}', 8192), max: '2' } },
  ].map((kind) => ({
    checks: many(20, kind),
    hooks: many(20, { type: 'event', url: LONGEST_URL }),
    alerts: many(20, { format: 'Json', url: LONGEST_URL }),
  })),
];
