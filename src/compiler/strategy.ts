// From a strategy to the steps of a release, and to what its routes must provide for.
import { quote } from '../core/findings';
import { regexProblem } from '../core/re2';
import { StepSpec } from '../release/api/spec';
import { Affinity, Audience, isSet, Tester } from '../routers/traffic/model';
import { isWhole, Report } from '../routers/traffic/problems';

/** A step without a weight keeps that of the one before. */
export type StepIntent = Omit<StepSpec, 'weight'> & { readonly weight?: number };

export interface StrategyIntent {
  readonly plan:
    | {
        readonly kind: 'linear';
        readonly stepWeight: number;
        readonly maxWeight: number;
        readonly durationSeconds: number;
      }
    | { readonly kind: 'steps'; readonly steps: readonly StepIntent[] };
  readonly testers?: readonly Tester[];
  readonly affinity?: Affinity;
  readonly bakeSeconds?: number;
}

/** That of `Strategy.linear()`. */
export const USUAL_PLAN = { kind: 'linear', stepWeight: 10, maxWeight: 50, durationSeconds: 60 } as const;

const TOKEN = /^[-\w!#$&'*+.^`|~]+$/;
/** Browsers keep no cookie for longer. */
const MAX_COOKIE_SECONDS = 400 * 24 * 3600;

export function stepsOf({ plan, testers = [] }: StrategyIntent, report: Report): StepSpec[] {
  const listed = plan.kind === 'steps' ? plan.steps : linearSteps(plan, report);
  const firstForTesters = listed.findIndex((step) => step.testers);
  const steps: StepSpec[] = [];
  for (const [i, step] of listed.entries()) {
    const before = steps.at(-1);
    const weight = step.weight ?? before?.weight ?? 0;
    const admitted = testers.length > 0 && (i >= firstForTesters || weight > 0);
    steps.push({
      ...step,
      weight,
      testers: admitted || undefined,
      mirror: step.mirror ?? (step.approval ? before?.mirror : undefined),
    });
  }
  return steps;
}

function linearSteps(plan: Extract<StrategyIntent['plan'], { kind: 'linear' }>, report: Report): StepIntent[] {
  const { stepWeight, maxWeight, durationSeconds } = plan;
  const invalid = Object.entries({ stepWeight, maxWeight }).filter(([, weight]) => !isWhole(weight, 1, 100));
  for (const [prop, weight] of invalid) {
    report('invalid-release', weight, `${prop} is ${quote(weight)}`, 'use a whole number from 1 to 100');
  }
  if (invalid.length > 0) return [{ durationSeconds }];
  return Array.from({ length: Math.ceil(maxWeight / stepWeight) }, (_, i) => ({
    weight: Math.min((i + 1) * stepWeight, maxWeight),
    durationSeconds,
  }));
}

/** Reports what is wrong with it, and then gives none, since routes made from it would only draw further findings. */
export function audienceOf({ plan, testers = [], affinity }: StrategyIntent, report: Report): Audience | undefined {
  const listed = plan.kind === 'steps' ? plan.steps : [];
  const problems = [
    testers.length === 0 &&
      listed.some((step) => step.testers) && [
        'a step is for testers, and the strategy names none',
        'set testers in the options of the strategy',
      ],
    affinity &&
      plan.kind === 'steps' &&
      !listed.some(({ weight }) => weight) && ['affinity has no effect, because no step has a weight', 'leave it out'],
    ...testers.map(testerProblem),
    ...(affinity ? affinityProblems(affinity) : []),
  ].filter((problem) => Array.isArray(problem));
  for (const [message, fix] of problems) report('invalid-release', { testers, affinity }, message, fix);

  const mirrored = listed.some(({ mirror }) => mirror) || undefined;
  const audience = { testers: testers.length > 0 ? testers : undefined, mirrored, affinity };
  return problems.length === 0 && isSet(audience) ? audience : undefined;
}

type Problem = string[] | false;

function testerProblem(tester: Tester): Problem {
  if ('cookie' in tester) {
    return (
      (!TOKEN.test(tester.cookie) || /[;\p{Cc}]/u.test(tester.value)) && [
        `no request can hold the tester's cookie ${quote(`${tester.cookie}=${tester.value}`)}`,
        'use a plain name, and a value without ";"',
      ]
    );
  }
  const { header, match } = tester;
  if (!TOKEN.test(header) || header === 'cookie') {
    return [`${quote(header)} cannot be a tester's header`, 'use a plain name, or Tester.cookie'];
  }
  if (match.kind === 'absent') {
    return [`every request without the header ${quote(header)} would be a tester's`, 'match its value or its presence'];
  }
  const problem = match.kind === 'regex' && regexProblem(match.value);
  return (
    Boolean(problem) && [
      `the regex for the tester's header ${quote(header)} is invalid: ${problem}`,
      'write it in RE2 syntax',
    ]
  );
}

function affinityProblems({ cookiePrefix, maxAgeSeconds, domain }: Affinity): Problem[] {
  return [
    !TOKEN.test(cookiePrefix) && [
      `${quote(cookiePrefix)} cannot start the name of a cookie`,
      'use letters, digits, "-" and "_"',
    ],
    !isWhole(maxAgeSeconds, 1, MAX_COOKIE_SECONDS) && [
      `the cookie's maxAge is ${maxAgeSeconds}s`,
      'use whole seconds, from one up to 400 days',
    ],
    domain !== undefined &&
      !/^[a-z0-9][-.a-z0-9]*$/i.test(domain) && [`${quote(domain)} cannot be a cookie's domain`, 'use a DNS name'],
  ];
}
