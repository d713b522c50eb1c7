// Durations in Go's syntax, such as "1m30s", which Istio, Gateway API, Prometheus and Flagger all use.

const UNIT_NANOS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** The milliseconds, perhaps with a fraction, or nothing if the text is no duration. */
export function parseDuration(text: string | undefined): number | undefined {
  if (!text) return undefined;
  let nanos = 0;
  let length = 0;
  for (const [part, amount, unit] of text.matchAll(PART)) {
    nanos += Math.round(Number(amount) * UNIT_NANOS[unit]);
    length += part.length;
  }
  return length === text.length ? nanos / UNIT_NANOS.ms : undefined;
}

/** In one unit: "90s" or "1500ms". */
export function formatDuration(millis: number): string {
  return millis % 1000 === 0 ? `${millis / 1000}s` : `${millis}ms`;
}

/** In every unit that it needs, as in "1m30s", for an API that limits the digits of each number. */
export function formatDurationInParts(millis: number): string {
  const parts = { h: millis / 3_600_000, m: (millis / 60_000) % 60, s: (millis / 1000) % 60, ms: millis % 1000 };
  const written = Object.entries(parts).map(([unit, count]) => (count >= 1 ? `${Math.floor(count)}${unit}` : ''));
  return written.join('') || '0s';
}
