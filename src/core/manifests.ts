// Plain manifests, read safely: a field knows its path, and a set finds objects by kind and name.
import type { FieldPath } from './findings';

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

  /** The path as a JSON pointer. */
  get pointer(): string {
    return ['', ...this.path].map((key) => String(key).replaceAll('~', '~0').replaceAll('/', '~1')).join('/');
  }

  get present(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  /** Whether it says anything. To a Go program an empty string or list, zero and false are the same as no field. */
  get filled(): boolean {
    return Array.isArray(this.value) ? this.value.length > 0 : Boolean(this.value);
  }

  get text(): string | undefined {
    return typeof this.value === 'string' ? this.value : undefined;
  }

  /** A string, number or boolean as text. Anything else is empty. */
  get asText(): string {
    return this.present && typeof this.value !== 'object' ? String(this.value) : '';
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

  /** The members as text by key, as for labels or headers. */
  get textMap(): Record<string, string> {
    return Object.fromEntries(this.members.map(({ key, asText }) => [key, asText]));
  }

  /** The field that these keys lead to. */
  at(...keys: FieldPath): Field {
    return keys.reduce<Field>((parent, key) => new Field(this.entry, child(parent.value, key), parent, key), this);
  }

  /** Those of the named fields that are present. */
  pick(...keys: string[]): Field[] {
    const fields: Field[] = [];
    for (const key of keys) {
      const value = child(this.value, key);
      if (value !== undefined && value !== null) fields.push(new Field(this.entry, value, this, key));
    }
    return fields;
  }
}

function child(parent: unknown, key: string | number): unknown {
  if (typeof parent !== 'object' || parent === null) return undefined;
  const value = (parent as Record<string, unknown>)[key];
  return value !== undefined && Object.hasOwn(parent, key) ? value : undefined;
}

/** One manifest, with the place that it came from. */
export class Entry {
  readonly root: Field;
  readonly spec: Field;
  readonly name: string;
  /** Where the manifest leaves it to `kubectl`, this is the default namespace, which may be empty. */
  readonly namespace: string;

  constructor(
    readonly place: string,
    readonly kind: string,
    manifest: object,
    defaultNamespace = '',
  ) {
    this.root = new Field(this, manifest);
    this.spec = this.root.at('spec');
    this.name = this.root.at('metadata', 'name').text ?? '';
    this.namespace = this.root.at('metadata', 'namespace').text || defaultNamespace;
  }
}

/** A kind with its API group, at any version. */
export type Kind = `${string}/${string}`;

export function kindOf({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): Kind {
  return `${/^(.*)\//.exec(apiVersion)?.[1] ?? 'core'}/${kind}`;
}

export interface ManifestSetOptions {
  /** Rules also look for what is merely untidy, and at objects that no release touches. A synth does not. */
  readonly thorough?: boolean;
  /** The namespace of the manifests that state none. Without it they share one that has no name. */
  readonly defaultNamespace?: string;
}

/** Manifests, indexed so that a rule's look-ups take constant time. */
export class ManifestSet {
  private readonly sources: Map<string, Source[]>;
  private readonly kinds = new Map<Kind, { all: Entry[]; byName: Map<string, Entry[]> }>();

  readonly thorough: boolean;
  private readonly defaultNamespace?: string;

  constructor(sources: readonly Source[], options: ManifestSetOptions = {}) {
    this.thorough = options.thorough ?? false;
    this.defaultNamespace = options.defaultNamespace;
    this.sources = groupBy(sources, kindOf);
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
      const all = (this.sources.get(kind) ?? []).map(
        (source) => new Entry(source.place, source.kind, source.read(), this.defaultNamespace),
      );
      index = { all, byName: groupBy(all, ({ namespace, name }) => `${namespace}/${name}`) };
      this.kinds.set(kind, index);
    }
    return index;
  }
}

/** A view that several rules share, worked out once for each set of manifests or each manifest. */
export function cached<Of extends object, View>(compute: (of: Of) => View): (of: Of) => View {
  const views = new WeakMap<Of, View>();
  return (of) => {
    let view = views.get(of);
    if (view === undefined) views.set(of, (view = compute(of)));
    return view;
  };
}

export function groupBy<T>(items: Iterable<T>, groupOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = groupOf(item);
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
