// The conditions on a value that OpenAPI's keywords cannot state. The API server tests them in CEL, and the synth and
// the controller in TypeScript.

/** A sentence for the author of a spec, or false where nothing is wrong. */
export type Problem = string | false;

/** How a sentence refers to a value. */
export interface Wording {
  /** Such as `the URL of hook "smoke"`. */
  readonly subject: string;
  /** Such as ` of hook "smoke"`, or empty outside the items of a list. */
  readonly of: string;
}

export interface Constraint<T> {
  /**
   * It may let through what CEL cannot tell, but must never refuse a value in which `problems` finds none: the API
   * server would then refuse the status of an object that it has stored. It must compile on Kubernetes 1.25.
   */
  readonly cel: string;
  /** What the API server says after the path of the value. */
  readonly message: string;
  problems(value: T, wording: Wording): readonly Problem[];
}

/** A constraint of which everyone says the same. The message follows its subject, as in "must not be blank". */
export function constraint<T>(message: string, cel: string, holds: (value: T) => boolean): Constraint<T> {
  return { cel, message, problems: (value, wording) => (holds(value) ? [] : [`${wording.subject} ${message}`]) };
}

/** The CEL that tests a text against a regular expression, which must mean the same to RE2. */
export function celMatches({ source, ignoreCase }: RegExp, text = 'self'): string {
  return `${text}.matches(r'${ignoreCase ? '(?i)' : ''}${source}')`;
}

export function matching(regex: RegExp, message: string): Constraint<string> {
  return constraint(message, celMatches(regex), (text) => regex.test(text));
}

export function exactlyOneOf<K extends string>(...fields: K[]): Constraint<{ readonly [Field in K]?: unknown }> {
  return constraint(
    `must set exactly one of ${fields.join(', ')}`,
    `[${fields.map((field) => `has(self.${field})`).join(', ')}].exists_one(present, present)`,
    (value) => fields.filter((field) => value[field] !== undefined && value[field] !== null).length === 1,
  );
}

/** A list of the type `map` would say the same, but server-side apply would then merge it and lose its order. */
export function uniqueNames(plural: string): Constraint<readonly { readonly name: string }[]> {
  return {
    cel: 'self.all(a, self.exists_one(b, a.name == b.name))',
    message: `two ${plural} must not have the same name`,
    problems: (items) =>
      items
        .filter(({ name }, i) => items.findIndex((other) => other.name === name) < i)
        .map(({ name }) => `two ${plural} are named ${JSON.stringify(name)}`),
  };
}
