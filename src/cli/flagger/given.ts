// The input, read so that whatever is left over can be listed.
import { parseDuration } from '../../core/durations';
import { describeField, FieldPath } from '../../core/findings';
import { Code, isList, isProps, Props } from './code/expression';

/** An object of the input, and where its fields stand. */
export interface Origin {
  readonly manifest: Props;
  readonly file: string;
  lineOf(path: FieldPath): number;
}

export interface Note {
  /**
   * `dropped` is not in the app, `changed` behaves otherwise there, `todo` is left to the user, and `error` leaves the
   * app incomplete.
   */
  readonly kind: 'dropped' | 'changed' | 'todo' | 'warning' | 'error';
  readonly file: string;
  readonly line: number;
  readonly field: string;
  readonly message: string;
}

const NO_EQUIVALENT = 'it has no equivalent here, or a value that cannot be used';

/** A field that remembers whether it was used. A value of the wrong type reads as absent, and so stays unused. */
export class Given {
  static of(origin: Origin, notes: Note[]): Given {
    return new Given(origin, notes, origin.manifest, []);
  }

  private readonly children = new Map<string | number, Given>();
  private used = false;

  private constructor(
    readonly origin: Origin,
    private readonly notes: Note[],
    readonly value: Code,
    readonly path: FieldPath,
  ) {}

  get key(): string {
    return String(this.path.at(-1));
  }

  get present(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  at(...[key, ...rest]: FieldPath): Given {
    if (key === undefined) return this;
    const { value } = this;
    const inside = (isProps(value) || isList(value)) && Object.hasOwn(value, key) ? (value as Props)[key] : undefined;
    const child = this.children.get(key) ?? new Given(this.origin, this.notes, inside, [...this.path, key]);
    this.children.set(key, child);
    return child.at(...rest);
  }

  items(): Given[] {
    return isList(this.value) ? this.value.map((_, i) => this.at(i)) : [];
  }

  members(): Given[] {
    return isProps(this.value) ? Object.keys(this.value).map((key) => this.at(key)) : [];
  }

  /** Uses the field, with all that it holds, if `convert` makes something of it. */
  as<T>(convert: (value: Code) => T | undefined): T | undefined {
    const result = this.present ? convert(this.value) : undefined;
    this.used ||= result !== undefined;
    return result;
  }

  take(): Code {
    return this.as((value) => value);
  }

  /** As in Go, an empty text is none. */
  text(): string | undefined {
    return this.as((value) => (typeof value === 'string' ? value : undefined)) || undefined;
  }

  number(): number | undefined {
    return this.as((value) => (typeof value === 'number' && Number.isFinite(value) ? value : undefined));
  }

  flag(): true | undefined {
    return this.as((value) => (typeof value === 'boolean' ? value : undefined)) || undefined;
  }

  texts(): string[] {
    return this.items().flatMap((item) => item.text() ?? []);
  }

  textMap(): Record<string, string> {
    const scalars = this.members().filter(({ value }) => value !== undefined && typeof value !== 'object');
    return Object.fromEntries(scalars.map((member) => [member.key, String(member.take())]));
  }

  /** What a table has for the field's text. */
  oneOf<T>(table: Readonly<Record<string, T>>): T | undefined {
    return this.as((value) => (typeof value === 'string' && Object.hasOwn(table, value) ? table[value] : undefined));
  }

  /** A duration in Go's syntax, such as "1m30s". */
  millis(): number | undefined {
    return this.as((value) => {
      const millis = typeof value === 'string' && value.length <= 50 ? parseDuration(value) : undefined;
      return millis && Math.ceil(millis);
    });
  }

  note(kind: Note['kind'], message: string): void {
    const { file, manifest } = this.origin;
    const name = isProps(manifest.metadata) ? manifest.metadata.name : undefined;
    const field = [`${manifest.kind}/${name ?? ''}`, describeField(this.path)].filter(Boolean).join(' ');
    this.notes.push({ kind, file, line: this.origin.lineOf(this.path), field, message });
  }

  /** Leaves a field out, and says why. */
  drop(reason: string, kind: Note['kind'] = 'dropped'): undefined {
    if (this.present) this.note(kind, reason);
    this.used = true;
    return undefined;
  }

  /** The outermost fields of which nothing was used. */
  unused(): Given[] {
    if (this.used || !this.present) return [];
    if (typeof this.value !== 'object') return [this];
    const inside = [...this.items(), ...this.members()].flatMap((child) => child.unused());
    return inside.length > 0 && !this.touched() ? [this] : inside;
  }

  dropUnused(): void {
    for (const field of this.unused()) field.drop(NO_EQUIVALENT);
  }

  private touched(): boolean {
    return this.used || [...this.children.values()].some((child) => child.touched());
  }
}
