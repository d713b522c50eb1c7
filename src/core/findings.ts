// What the compiler and the rules report, and how it is put in words.

export type Severity = 'error' | 'warning';

/** The keys and indexes that lead from a manifest's root to one of its fields. */
export type FieldPath = readonly (string | number)[];

/** Something that is wrong, or likely to surprise, and how to mend it. */
export interface Finding {
  /** Stable, in words. */
  readonly id: string;
  readonly severity: Severity;
  /** A construct path, or whatever else names the manifest's origin. */
  readonly place: string;
  /** The manifest at fault, as `Kind/name`, and the field in it. Unset where a construct's props are at fault. */
  readonly object?: string;
  readonly field?: FieldPath;
  readonly value: unknown;
  readonly message: string;
  readonly fix: string;
  /** The reason for which someone accepted it. */
  readonly acknowledged?: string;
}

/** One line: what is wrong and how to mend it. The caller puts the place before it. */
export function describeFinding({ id, message, fix, object, field }: Finding): string {
  return `${id}: ${message}; ${fix}${object ? ` (${object}, ${describeField(field ?? [])})` : ''}`;
}

export function describeField(field: FieldPath): string {
  return field.map((key, i) => (typeof key === 'number' ? `[${key}]` : i === 0 ? key : `.${key}`)).join('');
}

/** A user's value inside a message. Control characters are escaped, so that it cannot steer a terminal. */
export function quote(value: unknown): string {
  const text = typeof value === 'number' ? String(value) : (JSON.stringify(value) ?? 'undefined');
  return text.replace(/[\u007f-\u009f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}
