// Turns the guardrails of a service or a worker into those of its release's spec.
import { DAY, formatReading, parseReading } from '../../core/wall-clock';
import { FreezeSpec, GuardrailsSpec, WEEKDAYS, WindowSpec } from '../../release/api/guardrails';
import { HoldQuery, ReleaseFreeze, ReleaseWindow } from '../guardrails';

/** A release without guardrails has no such field in its manifest. */
export function guardrailsSpec(
  windows: readonly ReleaseWindow[] = [],
  freezes: readonly ReleaseFreeze[] = [],
  queries: readonly HoldQuery[] = [],
): GuardrailsSpec | undefined {
  if (windows.length + freezes.length + queries.length === 0) return undefined;
  const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined);
  return {
    windows: unlessEmpty(windows.map(windowSpec)),
    freezes: unlessEmpty(freezes.map(freezeSpec)),
    queries: unlessEmpty(queries.map(({ name, query, source }) => ({ name, promql: query, source }))),
  };
}

function windowSpec({ days, start = '00:00', end = '24:00', timeZone }: ReleaseWindow): WindowSpec {
  return { days: days ?? [...WEEKDAYS], start, end, timeZone };
}

function freezeSpec({ start, end, timeZone, reason }: ReleaseFreeze): FreezeSpec {
  return { start: withTime(start, 0), end: withTime(end, DAY), timeZone, reason };
}

/** Gives a date the time that lies so long after its midnight. Any other text stays, for the schema to judge. */
function withTime(text: string, millis: number): string {
  const midnight = parseReading(`${text}T00:00`);
  return Number.isNaN(midnight) ? text : formatReading(midnight + millis);
}
