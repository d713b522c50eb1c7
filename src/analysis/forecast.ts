// How long a quiet service will take to give the checks the requests that they need.
import type { AnalysisContext } from './context';
import { countOf, type Requests } from './requests';

/** About what the default checks need for a pass, where no request fails. */
const REQUESTS_FOR_A_PASS = 110;
/** A shorter history says too little, and a shorter delay is not worth a word. */
const LEAST_MINUTES = 5;

/** A sentence for people, or none where the steps leave time enough or the weights bring no request. */
export function forecast({ spec: { steps, minRequests } }: AnalysisContext, history: readonly Requests[]): string {
  const last = steps[steps.length - 1];
  if (history.length < LEAST_MINUTES || last.weight === 0) return '';
  const rate = history.reduce((sum, minute) => sum + countOf(minute), 0) / (history.length * 60);
  if (rate === 0) return `The service has had no request in ${history.length} minutes, and a verdict needs some.`;

  let [seconds, planned, requests] = [0, 0, 0];
  for (const { weight, durationSeconds } of steps) {
    const perSecond = (rate * weight) / 100;
    const needed = weight > 0 ? Math.max(durationSeconds, minRequests / perSecond) : durationSeconds;
    [seconds, planned, requests] = [seconds + needed, planned + durationSeconds, requests + needed * perSecond];
  }
  seconds += Math.max(0, REQUESTS_FOR_A_PASS - requests) / ((rate * last.weight) / 100);
  if (seconds < planned + LEAST_MINUTES * 60) return '';
  const time = seconds < 7200 ? `${Math.round(seconds / 60)} minutes` : `${Math.round(seconds / 3600)} hours`;
  return `At ${Number((rate * 60).toPrecision(2))} requests a minute, a verdict will take about ${time}.`;
}
