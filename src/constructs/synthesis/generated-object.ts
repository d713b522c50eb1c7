import { ApiObject, ApiObjectMetadata, App, IResolver, JsonPatch, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { SERVICE } from '../../compiler/kubernetes';
import { Finding, quote } from '../../core/findings';
import { Manifest } from '../../core/manifests';
import { problem } from '../../routers/traffic/problems';
import { ObjectId } from '../../routers/traffic/renderer';
import { UserObject } from './user-object';

/**
 * An object whose content the compiler fills in. It is a plain `ApiObject`, because a generated class drops patched-in
 * fields.
 */
export class GeneratedObject extends ApiObject {
  /** `instanceof` holds for every `ApiObject`, because cdk8s overrides it. */
  static is(object: ApiObject): object is GeneratedObject {
    return object.constructor === GeneratedObject;
  }

  patched = false;
  /** The user's object that this is a copy of. Findings about the copy are mended and acknowledged there. */
  original?: ApiObject;
  private manifest?: Manifest;
  private plain = false;

  constructor(
    scope: Construct,
    child: string,
    id: ObjectId,
    metadata: ApiObjectMetadata,
    private readonly ensureCompiled: () => void,
  ) {
    const { apiVersion, kind, name, namespace = metadata.namespace } = id;
    const spec = Lazy.any({ produce: () => this.manifest?.spec });
    super(scope, child, { apiVersion, kind, metadata: Object.assign({}, metadata, { name, namespace }), spec });
  }

  fill(manifest: Manifest): void {
    for (const key of Object.keys({ ...this.manifest?.metadata?.labels, ...manifest.metadata?.labels })) {
      // cdk8s cannot remove a label, but drops one that resolves to nothing.
      this.metadata.addLabel(key, Lazy.any({ produce: () => manifest.metadata?.labels?.[key] }));
    }
    for (const key of Object.keys({ ...this.manifest?.metadata?.annotations, ...manifest.metadata?.annotations })) {
      this.metadata.addAnnotation(key, Lazy.any({ produce: () => manifest.metadata?.annotations?.[key] }));
    }
    this.manifest = manifest;
    this.plain = isPlain(manifest.spec);
  }

  /** What `toJson` would give, without its cost where that can be spared. */
  peek(): Manifest {
    return this.asCompiled ? this.around(this.manifest?.spec) : this.toJson();
  }

  override addJsonPatch(...ops: JsonPatch[]): void {
    this.patched = true;
    super.addJsonPatch(...ops);
  }

  override toJson(): Manifest {
    this.ensureCompiled();
    return this.asCompiled ? this.around(sorted(this.manifest?.spec)) : super.toJson();
  }

  private around(spec: unknown): Manifest {
    return { apiVersion: this.apiVersion, kind: this.kind, metadata: this.metadata.toJson(), spec };
  }

  /**
   * Whether no patch and no resolver can change the spec. Asking each resolver about each of its values is then wasted.
   */
  private get asCompiled(): boolean {
    return this.plain && !this.patched && !process.env.CDK8S_DISABLE_SORT && App.of(this).resolvers.every(isBuiltIn);
  }
}

/**
 * Puts an object back into the tree, which takes no child twice. Users may hold the original, and may have patched it.
 */
class Reinstated extends ApiObject {
  constructor(
    scope: Construct,
    private readonly original: GeneratedObject,
  ) {
    const { apiVersion, kind, name } = original;
    super(scope, original.node.id, { apiVersion, kind, metadata: { name } });
  }

  override toJson(): Manifest {
    return this.original.toJson();
  }
}

/**
 * The objects of one construct. Those that it may need exist from the start, so that users can patch them and cdk8s
 * orders them alike in every kind of synth. A compilation then removes the ones that it does not need.
 */
export class GeneratedObjects {
  private readonly objects = new Map<string, GeneratedObject>();

  constructor(
    private readonly owner: Construct,
    private readonly metadata: ApiObjectMetadata,
    private readonly ensureCompiled: () => void,
  ) {}

  get all(): GeneratedObject[] {
    return [...this.objects.values()];
  }

  declare(id: ObjectId): GeneratedObject {
    const key = keyOf(id);
    const known = this.objects.get(key);
    if (known) return known;
    // A child's id holds no name: cdk8s walks the whole tree for each chart, and V8 is far quicker where constructs
    // have the same keys.
    const twins = this.all.filter(({ kind }) => kind === id.kind).length;
    const object = new GeneratedObject(
      this.owner,
      twins > 0 ? `${id.kind}-${twins + 1}` : id.kind,
      id,
      this.metadata,
      this.ensureCompiled,
    );
    this.objects.set(key, object);
    return object;
  }

  /** A manifest as it would be written, with the metadata and the patches that the user has given its object. */
  preview(manifest: Manifest): Manifest {
    return this.fill(manifest).peek();
  }

  /** Makes the tree hold exactly these manifests, and reports the patches to objects that are left out. */
  emit(manifests: readonly Manifest[], originals?: ReadonlyMap<Manifest, Manifest>): Finding[] {
    const unused = new Set(this.objects.values());
    for (const manifest of manifests) {
      const object = this.fill(manifest);
      const original = originals?.get(manifest);
      object.original = original && UserObject.readAs(original)?.object;
      unused.delete(object);
      if (!this.owner.node.tryFindChild(object.node.id)) new Reinstated(this.owner, object);
    }
    for (const { node } of unused) this.owner.node.tryRemoveChild(node.id);
    return [...unused]
      .filter(({ patched }) => patched)
      .map(({ kind, name }) =>
        problem(
          this.owner.node.path,
          'unused-patch',
          `${kind}/${name}`,
          `${kind} ${quote(name)} has a JSON patch, but no such object is needed`,
          'set the prop that calls for it, or remove the patch',
        ),
      );
  }

  private fill(manifest: Manifest): GeneratedObject {
    const { apiVersion, kind, metadata: { name = '', namespace } = {} } = manifest;
    const elsewhere = namespace === this.metadata.namespace ? undefined : namespace;
    const object = this.declare({ apiVersion, kind, name, namespace: elsewhere });
    object.fill(manifest);
    return object;
  }
}

/** A chart names only objects, and may have its own way to. So it is asked about one that is then dropped. */
export function generateName(owner: Construct): string {
  const { name, node } = new ApiObject(owner, 'Default', SERVICE);
  owner.node.tryRemoveChild(node.id);
  return name;
}

function isBuiltIn(resolver: IResolver): boolean {
  return ['LazyResolver', 'ImplicitTokenResolver', 'NumberStringUnionResolver'].includes(resolver.constructor.name);
}

/** Whether a value is JSON as it stands, but for fields that are undefined. */
function isPlain(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) {
    return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  }
  if (Array.isArray(value)) return value.every(isPlain);
  for (const key in value) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined && !isPlain(field)) return false;
  }
  return Object.getPrototypeOf(value) === Object.prototype;
}

/** A copy as cdk8s would write it: its keys in order, and none that is undefined. */
function sorted(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort()) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined) copy[key] = sorted(field);
  }
  return copy;
}

/** The version counts, because defaults that are set later may choose another than the one foreseen. */
function keyOf({ apiVersion, kind, name, namespace }: ObjectId): string {
  return `${apiVersion} ${kind} ${name}${namespace === undefined ? '' : ` ${namespace}`}`;
}
