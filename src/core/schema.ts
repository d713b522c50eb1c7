// Schemas, in which a field is stated once. `Infer` gives its TypeScript type, `toOpenApi` its part of the CRD, and
// `problemsOf` in validate.ts what is wrong with a value of it.
import type { Constraint } from './constraints';

/** Thirty days. It keeps every time within what a timestamp and a timer can hold. */
export const MAX_SECONDS = 30 * 24 * 3600;

/** The keywords of OpenAPI that go into the CRD as they are. */
export interface Keywords {
  readonly type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';
  readonly description?: string;
  readonly format?: 'date-time';
  readonly enum?: readonly string[];
  readonly pattern?: string;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly required?: readonly string[];
  readonly default?: unknown;
  readonly [extension: `x-kubernetes-${string}`]: unknown;
}

export interface Definition {
  readonly keywords: Keywords;
  readonly constraints?: readonly Constraint<unknown>[];
  /** An object has fields, a list has items, and a map has values. */
  readonly fields?: readonly (readonly [key: string, definition: Definition])[];
  readonly items?: Definition;
  readonly values?: Definition;
  readonly optional?: boolean;
  readonly sensitive?: boolean;
  readonly label?: string;
  /** What a message calls an item of a list. */
  nameOf?(item: unknown, index: number): string;
}

/** The schema of a `T`. Each method returns a new one. */
export class Schema<T = unknown, Optional extends boolean = false> {
  /** Only the type checker knows this field. */
  declare public readonly inferred: { readonly value: T; readonly optional: Optional };

  constructor(public readonly definition: Definition) {}

  public optional(): Schema<T, true> {
    return new Schema({ ...this.definition, optional: true });
  }

  /** The API server fills the value in, so a manifest may omit the field although its type has it. */
  public default(value: T): Schema<T, Optional> {
    return this.with({ default: value });
  }

  /**
   * For objects in a status: the API server requires only these fields, whatever the type says. JSON drops a number
   * that is not finite, and that must not make a whole status unwritable.
   */
  public lenient(...required: (keyof T & string)[]): Schema<T, Optional> {
    return this.with({ required });
  }

  public with(keywords: Keywords): Schema<T, Optional> {
    return new Schema({ ...this.definition, keywords: { ...this.definition.keywords, ...keywords } });
  }

  /** Those of an object are tested only once its fields are valid. */
  public where(...constraints: Constraint<T>[]): Schema<T, Optional> {
    return new Schema({ ...this.definition, constraints: [...(this.definition.constraints ?? []), ...constraints] });
  }

  /** What a message calls the field, where the words of its key will not do. */
  public label(label: string): Schema<T, Optional> {
    return new Schema({ ...this.definition, label });
  }

  /** What a message calls an item of a list, such as `step 2`. */
  public named(nameOf: (item: T, index: number) => string): Schema<T, Optional> {
    return new Schema({ ...this.definition, nameOf });
  }

  /** For a text that may hold a secret by mistake, which the API server must not quote when it refuses it. */
  public sensitive(): Schema<T, Optional> {
    return new Schema({ ...this.definition, sensitive: true });
  }
}

type Fields = Readonly<Record<string, Schema<unknown, boolean>>>;
type OptionalKeys<F extends Fields> = {
  [K in keyof F]: F[K]['inferred']['optional'] extends true ? K : never;
}[keyof F];
type Flat<T> = { readonly [K in keyof T]: T[K] } & {};
type Values<F extends Fields> = { [K in keyof F]: Infer<F[K]> };

export type Infer<S extends Schema<unknown, boolean>> = S['inferred']['value'];
export type InferFields<F extends Fields> = Flat<
  Omit<Values<F>, OptionalKeys<F>> & Partial<Pick<Values<F>, OptionalKeys<F>>>
>;

export function object<F extends Fields>(description: string, byKey: F): Schema<InferFields<F>> {
  const fields = Object.entries(byKey).map(([key, { definition }]) => [key, definition] as const);
  const required = fields.filter(([, field]) => !field.optional && field.keywords.default === undefined);
  return new Schema({ keywords: { type: 'object', description, required: required.map(([key]) => key) }, fields });
}

export function list<T>(description: string, items: Schema<T>, more?: Keywords): Schema<readonly T[]> {
  return new Schema({ keywords: { type: 'array', description, ...more }, items: items.definition });
}

export function map<T>(description: string, values: Schema<T>): Schema<Readonly<Record<string, T>>> {
  return new Schema({ keywords: { type: 'object', description }, values: values.definition });
}

export function text(description?: string, more?: Keywords): Schema<string> {
  return new Schema({ keywords: { type: 'string', description, ...more } });
}

export function oneOf<const T extends string>(description: string, values: readonly T[]): Schema<T> {
  return new Schema({ keywords: { type: 'string', description, enum: values } });
}

export function time(description: string): Schema<string> {
  return text(description, { format: 'date-time' });
}

export function flag(description: string): Schema<boolean> {
  return new Schema({ keywords: { type: 'boolean', description } });
}

export function whole(description?: string, more?: Keywords): Schema<number> {
  return new Schema({ keywords: { type: 'integer', description, minimum: 0, ...more } });
}

export function seconds(description: string, more?: Keywords): Schema<number> {
  return whole(description, { maximum: MAX_SECONDS, ...more });
}

/** For a status alone. A spec holds no floats, because tools round them differently and then see a change. */
export function real(description?: string): Schema<number> {
  return new Schema({ keywords: { type: 'number', description } });
}

/** A schema that only Kubernetes' own extensions describe. */
export function opaque<T>(keywords: Keywords): Schema<T> {
  return new Schema({ keywords });
}

const EMPTY_MAP = { additionalProperties: { type: 'string' }, maxProperties: 0 };

export function toOpenApi(definition: Definition): object {
  const { keywords, fields, items, values } = definition;
  // CEL in Kubernetes 1.25 fails on an object that has no properties, but not on a map that must be empty.
  if (fields?.length === 0) return { ...keywords, required: undefined, ...EMPTY_MAP };
  const validations = celRulesOf(definition);
  return {
    ...keywords,
    required: keywords.required?.length ? keywords.required : undefined,
    properties: fields && Object.fromEntries(fields.map(([key, field]) => [key, toOpenApi(field)])),
    items: items && toOpenApi(items),
    additionalProperties: values && toOpenApi(values),
    'x-kubernetes-validations': validations.length > 0 ? validations : undefined,
  };
}

/** The API server quotes a text that it refuses, but no object, so a sensitive field's rules go on its parent. */
function celRulesOf({ constraints = [], fields = [], sensitive }: Definition): { rule: string; message: string }[] {
  if (sensitive) return [];
  const rules = constraints.map(({ cel, message }) => ({ rule: cel, message }));
  for (const [key, field] of fields) {
    if (!field.sensitive) continue;
    for (const { cel, message } of field.constraints ?? []) {
      const rule = `!has(self.${key}) || (${cel.replace(/\bself\b/g, `self.${key}`)})`;
      rules.push({ rule, message: `${key} ${message}` });
    }
  }
  return rules;
}
