import { CanaryWorker, MeshDefaults, type ReleaseOptions, Weekday } from '../../src';
import { canary, deployment, find, findings, shop } from './support/fixtures';

const timeZone = 'Europe/Berlin';

function mailer(props: ReleaseOptions, defaults: ReleaseOptions = {}) {
  const chart = shop();
  new CanaryWorker(chart, 'mailer', { deployment: deployment(chart, 'mailer', []), ...props });
  MeshDefaults.apply(chart, defaults);
  return chart;
}
const guardrailsOf = (props: ReleaseOptions, defaults?: ReleaseOptions) =>
  find(mailer(props, defaults), 'CanaryRelease', 'mailer').spec.guardrails;

test('a window is open all day and every day, unless it says otherwise', () => {
  const releaseWindows = [
    { timeZone, days: [Weekday.FRIDAY] },
    { timeZone, start: '22:00', end: '02:00' },
  ];
  expect(guardrailsOf({ releaseWindows }).windows).toEqual([
    { days: ['Friday'], start: '00:00', end: '24:00', timeZone },
    { days: expect.arrayContaining(Object.values(Weekday)), start: '22:00', end: '02:00', timeZone },
  ]);
});

test('a freeze includes its last day, and keeps a time as it is', () => {
  const freezes = [
    { timeZone, start: '2027-12-31', end: '2027-12-31' },
    { timeZone, start: '2028-02-28T16:00', end: '2028-03-01T09:00' },
  ];
  expect(guardrailsOf({ freezes }).freezes).toEqual([
    { timeZone, start: '2027-12-31T00:00', end: '2028-01-01T00:00' },
    freezes[1],
  ]);
});

test('each list replaces its default and leaves the others, and with none the manifest has no guardrails', () => {
  const defaults = { releaseWindows: [{ timeZone }], holdQueries: [{ name: 'pages', query: 'ALERTS' }] };
  expect(guardrailsOf({ releaseWindows: [] }, defaults)).toEqual({ queries: [{ name: 'pages', promql: 'ALERTS' }] });
  expect(guardrailsOf({ releaseWindows: [], holdQueries: [] }, defaults)).toBeUndefined();
});

test('a guardrail on a service changes no pod template, and so starts no release', () => {
  const [plain, guarded] = [canary().chart, canary({ releaseWindows: [{ timeZone }] }).chart];
  expect(find(guarded, 'CanaryRelease', 'web').spec.guardrails.windows).toHaveLength(1);
  expect(find(guarded, 'Deployment', 'web')).toEqual(find(plain, 'Deployment', 'web'));
});

test.each<[ReleaseOptions, string]>([
  [{ releaseWindows: [{ timeZone: 'Europe/Berln' }] }, 'the time zone of release window 1 is "Europe/Berln"'],
  [{ releaseWindows: [{ timeZone: 'BST' }] }, 'must be UTC or an IANA name'],
  [{ releaseWindows: [{ timeZone, start: '9am' }] }, 'the start of release window 1 must be a time of day'],
  [{ releaseWindows: [{ timeZone, days: [] }] }, 'the number of days is 0'],
  [{ freezes: [{ timeZone, start: '2027-02-30', end: '2027-03-05' }] }, 'the start of freeze 1 is "2027-02-30"'],
  [{ freezes: [{ timeZone, start: '2027-02-03', end: '2027-03-05T09:00Z' }] }, 'the end of freeze 1 is'],
  [{ freezes: [{ timeZone, start: '2027-12-24', end: '2027-01-02' }] }, 'freeze 1 must end after it starts'],
  [{ holdQueries: [{ name: 'pages', query: '{{ window }}' }] }, 'the variable "window" of hold query "pages"'],
])('%j stops the synth', (props, problem) => {
  expect(JSON.stringify(findings(mailer(props)))).toContain(JSON.stringify(problem).slice(1, -1));
});
