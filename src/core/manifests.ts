import { FieldPath } from './findings';

export interface Manifest<Spec = unknown> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata?: {
    readonly name?: string;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec?: Spec;
}

/**
 * A manifest and where it came from. It is read only if a rule asks for its kind, because serializing is most of a
 * synth's cost.
 */
export interface Source {
  readonly place: string;
  readonly apiVersion: string;
  readonly kind: string;
  /** Unset for an object that is applied to every cluster. */
  readonly cluster?: string;
  read(): Manifest;
}

/**
 * A field of a manifest. Anyone may have written it, so every step is safe on any shape: what is not there is an empty
 * field.
 */
export class Field {
  constructor(
    readonly entry: Entry,
    readonly value: unknown,
    private readonly parent?: Field,
    readonly key: string | number = '',
  ) {}

  /** Worked out on demand, because few fields ever become a finding. */
  get path(): FieldPath {
    return this.parent ? [...this.parent.path, this.key] : [];
  }

  get present(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  /** Whether Istio sees it: an empty string or list, zero and false all mean the same as leaving it out. */
  get filled(): boolean {
    return Array.isArray(this.value) ? this.value.length > 0 : Boolean(this.value);
  }

  get text(): string | undefined {
    return typeof this.value === 'string' ? this.value : undefined;
  }

  get number(): number | undefined {
    return typeof this.value === 'number' ? this.value : undefined;
  }

  /** The elements, if this is a list. */
  get items(): Field[] {
    return Array.isArray(this.value) ? this.value.map((value, i) => new Field(this.entry, value, this, i)) : [];
  }

  /** The strings among the elements. */
  get texts(): string[] {
    return Array.isArray(this.value) ? this.value.filter((value) => typeof value === 'string') : [];
  }

  /** The values, if this is a map. Each knows its key. */
  get members(): Field[] {
    const { value } = this;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return [];
    return Object.keys(value)
      .filter((key) => child(value, key) !== undefined)
      .map((key) => this.at(key));
  }

  at(...keys: FieldPath): Field {
    let field: Field | undefined;
    for (let i = 0; i < keys.length; i++) {
      field = new Field(this.entry, child((field ?? this).value, keys[i]), field ?? this, keys[i]);
    }
    return field ?? this;
  }

  /** Those of the named fields that are present. */
  pick(...keys: string[]): Field[] {
    const fields: Field[] = [];
    for (let i = 0; i < keys.length; i++) {
      const value = child(this.value, keys[i]);
      if (value !== undefined && value !== null) fields.push(new Field(this.entry, value, this, keys[i]));
    }
    return fields;
  }
}

function child(parent: unknown, key: string | number): unknown {
  if (typeof parent !== 'object' || parent === null) return undefined;
  const value = (parent as Record<string, unknown>)[key];
  return value !== undefined && Object.hasOwn(parent, key) ? value : undefined;
}

export class Entry {
  readonly root: Field;
  readonly spec: Field;
  readonly name: string;
  /** Empty where the manifest leaves it to `kubectl`. */
  readonly namespace: string;

  constructor(
    readonly place: string,
    readonly kind: string,
    manifest: Manifest,
  ) {
    this.root = new Field(this, manifest);
    this.spec = this.root.at('spec');
    this.name = this.root.at('metadata', 'name').text ?? '';
    this.namespace = this.root.at('metadata', 'namespace').text ?? '';
  }
}

/** A kind with its API group, at any version. */
export type Kind = `${string}/${string}`;

/** Manifests, indexed so that a rule's look-ups take constant time. */
export class ManifestSet {
  private readonly sources: Map<string, Source[]>;
  private readonly kinds = new Map<Kind, { all: Entry[]; byName: Map<string, Entry[]> }>();

  /** @param thorough Also look for what is merely untidy, and at objects that no release touches. */
  constructor(
    sources: readonly Source[],
    readonly thorough = false,
  ) {
    this.sources = groupBy(sources, ({ apiVersion, kind }) => `${/^(.*)\//.exec(apiVersion)?.[1] ?? 'core'}/${kind}`);
  }

  all(kind: Kind): readonly Entry[] {
    return this.index(kind).all;
  }

  find(kind: Kind, namespace: string, name: string): Entry | undefined {
    return this.index(kind).byName.get(`${namespace}/${name}`)?.[0];
  }

  private index(kind: Kind) {
    let index = this.kinds.get(kind);
    if (!index) {
      const all = (this.sources.get(kind) ?? []).map((source) => new Entry(source.place, source.kind, source.read()));
      index = { all, byName: groupBy(all, ({ namespace, name }) => `${namespace}/${name}`) };
      this.kinds.set(kind, index);
    }
    return index;
  }
}

/** A view that several rules share, worked out once for each set of manifests or each manifest. */
export function cached<Of extends object, View>(compute: (of: Of) => View): (of: Of) => View {
  // Kept on the object itself, because a WeakMap with an entry for every rule of a large app slows each garbage
  // collection.
  const slot = Symbol();
  return (of: Of & { [slot]?: View }) => (of[slot] ??= compute(of));
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The items of a list in a user's manifest. What is malformed is left for the rules and the API server to report. */
export function listOf<T>(value: readonly (T | undefined)[] | undefined): T[] {
  return Array.isArray(value) ? value.filter((item) => item !== undefined && item !== null) : [];
}
