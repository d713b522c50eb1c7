// Holds a value to its schema as the API server does, and says what is wrong in words for the value's author.
import type { Problem, Wording } from './constraints';
import type { Definition, Keywords, Schema } from './schema';

export function problemsOf<T>({ definition }: Schema<T>, value: T): string[] {
  const problems: string[] = [];
  visit(value, new Place(definition), problems);
  return problems;
}

/** Where a value stands. The controller validates in every decision, so words are only made for a problem. */
class Place implements Wording {
  constructor(
    public readonly definition: Definition,
    /** Unset for an item of a list. */
    private readonly key?: string,
    /** Names the innermost item of a list that holds the value, or is the value. */
    public readonly nameItem?: () => string | undefined,
  ) {}

  /** `evidenceDeadlineSeconds` is the "evidence deadline", and the unit goes to the end of the subject. */
  public get label(): string {
    const words = (this.key ?? 'value').replace(/(Seconds|Millis)$/, '').replace(/[A-Z]/g, ' $&');
    return this.definition.label ?? words.toLowerCase();
  }

  public get of(): string {
    const item = this.nameItem?.();
    return item ? ` of ${item}` : '';
  }

  public get subject(): string {
    if (this.key === undefined) return this.nameItem?.() ?? `the ${this.label}`;
    if (this.key.endsWith('Seconds')) return `the ${this.label}${this.of} in seconds`;
    if (this.key.endsWith('Millis')) return `the ${this.label}${this.of} in milliseconds`;
    return `the ${this.label}${this.of}`;
  }
}

function visit(value: unknown, place: Place, problems: string[]): void {
  const { keywords, fields, items, values } = place.definition;
  const wrongType = typeProblem(value, place);
  if (wrongType) {
    problems.push(wrongType);
    return;
  }

  const before = problems.length;
  if (fields) visitFields(value as Readonly<Record<string, unknown>>, place, problems);
  if (items) visitItems(value as readonly unknown[], items, place, problems);
  if (values) visitValues(value as object, values, place, problems);
  if (fields && problems.length > before) return;

  for (const constraint of place.definition.constraints ?? []) {
    for (const problem of constraint.problems(value, place)) {
      if (problem) problems.push(problem);
    }
  }
  // A constraint says better than a keyword what is wrong with a text.
  if (typeof value !== 'string' || problems.length > before) return;
  const problem = textProblem(value, keywords, place);
  if (problem) problems.push(problem);
}

function visitFields(value: Readonly<Record<string, unknown>>, place: Place, problems: string[]): void {
  const { fields = [], keywords } = place.definition;
  for (const [key, field] of fields) {
    // The API server drops a null.
    if (value[key] !== undefined && value[key] !== null) {
      visit(value[key], new Place(field, key, place.nameItem), problems);
    } else if (keywords.required?.includes(key)) {
      problems.push(`${new Place(field, key, place.nameItem).subject} is missing`);
    }
  }
}

function visitItems(list: readonly unknown[], items: Definition, place: Place, problems: string[]): void {
  const { minItems = 0, maxItems = Infinity } = place.definition.keywords;
  if (list.length < minItems || list.length > maxItems) {
    problems.push(`the number of ${place.label} is ${list.length}; ${wholeFrom(minItems, maxItems)}`);
  }
  list.forEach((item, i) => visit(item, new Place(items, undefined, () => items.nameOf?.(item, i)), problems));
}

function visitValues(map: object, values: Definition, place: Place, problems: string[]): void {
  for (const [key, value] of Object.entries(map)) {
    const label = `${place.label} ${JSON.stringify(key)}`;
    visit(value, new Place({ ...values, label }, 'value', place.nameItem), problems);
  }
}

function typeProblem(value: unknown, place: Place): Problem {
  const { type, minimum = -Infinity, maximum = Infinity } = place.definition.keywords;
  switch (type) {
    case undefined:
      return false;
    case 'integer': {
      const valid = typeof value === 'number' && Number.isInteger(value) && value >= minimum && value <= maximum;
      return !valid && `${place.subject} is ${value}; ${wholeFrom(minimum, maximum)}`;
    }
    case 'array':
      return !Array.isArray(value) && `${place.subject} must be a list`;
    case 'object':
      return (typeof value !== 'object' || value === null) && `${place.subject} must be an object`;
    default:
      return typeof value !== type && `${place.subject} must be a ${type}`;
  }
}

function wholeFrom(min: number, max: number): string {
  return `it must be a whole number from ${min} to ${max}`;
}

const compiled = new Map<string, RegExp>();

function textProblem(text: string, keywords: Keywords, place: Place): Problem {
  const { minLength = 0, maxLength = Infinity, pattern } = keywords;
  // The API server counts code points, and `length` counts some of them twice.
  if (text.length > maxLength && [...text].length > maxLength) {
    return `${place.subject} is longer than ${maxLength} characters`;
  }
  if (text.length < minLength) return `${place.subject} must have from ${minLength} to ${maxLength} characters`;
  if (keywords.enum && !keywords.enum.includes(text)) {
    return `${place.subject} is ${JSON.stringify(text)}; it must be one of ${keywords.enum.join(', ')}`;
  }
  if (pattern === undefined) return false;
  if (!compiled.has(pattern)) compiled.set(pattern, new RegExp(pattern));
  return !compiled.get(pattern)?.test(text) && `${place.subject} is ${JSON.stringify(text)}; it must match ${pattern}`;
}
