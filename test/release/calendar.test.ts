// Windows and dated freezes, on the platform's own time-zone data.
import { type GuardrailsSpec, WEEKDAYS, type WindowSpec } from '../../src/release/api/guardrails';
import { calendarAt, nextOpening } from '../../src/release/guardrails/calendar';

const BERLIN = 'Europe/Berlin';
const window = (days: string, start: string, end: string, timeZone = BERLIN): WindowSpec => ({
  days: WEEKDAYS.filter((day) => days.includes(day.slice(0, 3))),
  start,
  end,
  timeZone,
});
const utc = (text: string) => Date.parse(`${text}Z`);

/** The times in UTC at which it opens and closes within some days, found as the controller does: by waking when told. */
function changes(guardrails: GuardrailsSpec, from: string, days: number): string[] {
  const found: string[] = [];
  const start = utc(`${from}T00:00:07.250`);
  let wasOpen = calendarAt(guardrails, start).isOpen;
  for (let time = start; time < start + days * 86_400_000; ) {
    const { isOpen, recheckAt } = calendarAt(guardrails, time);
    if (isOpen !== wasOpen) found.push(`${isOpen ? 'opens' : 'closes'} ${new Date(time).toISOString().slice(5, 16)}`);
    expect(recheckAt).toBeGreaterThan(time);
    [wasOpen, time] = [isOpen, recheckAt];
  }
  return found;
}

describe('across midnight', () => {
  test('a window belongs to the day on which it opens', () => {
    const windows = [window('Fri', '22:00', '02:00')];
    expect(changes({ windows }, '2026-01-05', 7)).toEqual(['opens 01-09T21:00', 'closes 01-10T01:00']);
  });

  test('a window runs from Saturday into the next week, and the day is that of its zone', () => {
    const windows = [window('Sat', '23:00', '01:00', 'Pacific/Auckland')];
    expect(changes({ windows }, '2026-01-05', 7)).toEqual(['opens 01-10T10:00', 'closes 01-10T12:00']);
  });

  test('whole days that follow each other do not close in between', () => {
    const windows = [window('Mon Tue', '00:00', '24:00', 'Asia/Kathmandu')];
    expect(changes({ windows }, '2026-01-03', 7)).toEqual(['opens 01-04T18:15', 'closes 01-06T18:15']);
  });
});

describe('when the clocks go forward', () => {
  test.each([
    ['keeps its local time', window('Fri Mon', '09:00', '16:00'), ['27T08:00', '27T15:00', '30T07:00', '30T14:00']],
    ['over the change is an hour shorter', window('Sat', '22:00', '06:00'), ['28T21:00', '29T04:00']],
    ['that starts in the missing hour opens at the change', window('Sun', '02:30', '04:00'), ['29T01:00', '29T02:00']],
    ['that ends in the missing hour closes at the change', window('Sun', '01:00', '02:30'), ['29T00:00', '29T01:00']],
    ['within the missing hour does not open', window('Sun', '02:10', '02:50'), []],
  ])('a window %s', (_, spec, times) => {
    const expected = times.map((time, i) => `${i % 2 ? 'closes' : 'opens'} 03-${time}`);
    expect(changes({ windows: [spec] }, '2026-03-27', 4)).toEqual(expected);
  });

  test('the next opening is that of the week after, where the hour is missing', () => {
    const windows = [window('Sun', '02:10', '02:50')];
    expect(nextOpening({ windows }, utc('2026-03-27T12:00'))).toBe(utc('2026-04-05T00:10'));
  });

  test('a day whose midnight is missing begins at one', () => {
    const windows = [window('Sun', '00:00', '24:00', 'America/Santiago')];
    expect(changes({ windows }, '2024-09-07', 3)).toEqual(['opens 09-08T04:00', 'closes 09-09T03:00']);
  });
});

describe('when the clocks go back', () => {
  test.each([
    ['keeps its local time', window('Fri Mon', '09:00', '16:00'), ['23T07:00', '23T14:00', '26T08:00', '26T15:00']],
    ['over the change is an hour longer', window('Sat', '22:00', '06:00'), ['24T20:00', '25T05:00']],
    ['in that hour opens twice', window('Sun', '02:10', '02:50'), ['25T00:10', '25T00:50', '25T01:10', '25T01:50']],
  ])('a window %s', (_, spec, times) => {
    const expected = times.map((time, i) => `${i % 2 ? 'closes' : 'opens'} 10-${time}`);
    expect(changes({ windows: [spec] }, '2026-10-23', 4)).toEqual(expected);
  });
});

test.each([
  ['America/New_York', '2026-03-07'],
  ['America/New_York', '2026-10-31'],
  ['Australia/Lord_Howe', '2026-04-03'],
  ['Australia/Lord_Howe', '2026-10-02'],
  ['America/Santiago', '2024-04-05'],
])('in %s from %s, it wakes for just the changes that the clock shows minute by minute', (timeZone, from) => {
  const clock = new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'short' });
  const minutes = Array.from({ length: 3 * 1440 }, (_, i) => new Date(utc(`${from}T00:00`) + i * 60_000));
  const readings = minutes.map((minute) => clock.format(minute));
  for (const [start, end] of [
    ['01:45', '02:15'],
    ['23:30', '01:40'],
  ]) {
    const open = readings.map((now) => (start < end ? now >= start && now < end : now >= start || now < end));
    const expected = minutes.flatMap((minute, i) =>
      i > 0 && open[i] !== open[i - 1] ? `${open[i] ? 'opens' : 'closes'} ${minute.toISOString().slice(5, 16)}` : [],
    );
    expect(expected.length).toBeGreaterThanOrEqual(5);
    expect(changes({ windows: [{ days: WEEKDAYS, start, end, timeZone }] }, from, 3)).toEqual(expected);
  }
});

describe('a dated freeze', () => {
  const freeze = (start: string, end: string, timeZone = BERLIN) => ({ start, end, timeZone });

  test('begins and ends by the clocks of its zone, over a change of them', () => {
    const freezes = [freeze('2026-03-20T18:00', '2026-04-07T09:00')];
    expect(changes({ freezes }, '2026-01-01', 365)).toEqual(['closes 03-20T17:00', 'opens 04-07T07:00']);
  });

  test('is waited out together with those that overlap it, and then the next window is', () => {
    const freezes = [freeze('2026-12-24T00:00', '2026-12-28T00:00'), freeze('2026-12-27T00:00', '2027-01-02T00:00')];
    const windows = [window('Mon Tue Wed Thu', '09:00', '16:00')];
    expect(nextOpening({ freezes, windows }, utc('2026-12-23T15:00'))).toBe(utc('2027-01-04T08:00'));
  });

  test('that is long over needs no waking', () => {
    const freezes = [freeze('2020-01-01T00:00', '2020-01-02T00:00')];
    expect(calendarAt({ freezes }, utc('2026-01-01T00:00'))).toEqual({ isOpen: true, recheckAt: Infinity });
  });
});

test('windows in two zones add up', () => {
  const windows = [window('Mon', '09:00', '17:00'), window('Mon', '09:00', '17:00', 'America/New_York')];
  expect(changes({ windows }, '2026-01-04', 3)).toEqual(['opens 01-05T08:00', 'closes 01-05T22:00']);
});
