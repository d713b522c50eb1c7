// The objects that constructs put into the tree, and whose content each compilation fills in.
import {
  ApiObject,
  ApiObjectMetadata,
  App,
  ImplicitTokenResolver,
  JsonPatch,
  Lazy,
  LazyResolver,
  NumberStringUnionResolver,
} from 'cdk8s';
import { Construct } from 'constructs';
import { Finding, quote } from '../../core/findings';
import { Manifest } from '../../core/manifests';
import { problem } from '../../routers/traffic/problems';
import { ObjectId } from '../../routers/traffic/renderer';
import { UserObject } from './user-object';

const BUILT_IN_RESOLVERS = [LazyResolver, ImplicitTokenResolver, NumberStringUnionResolver];

/** By the object that stands for it in the tree. `instanceof` cannot tell, since cdk8s lets every `ApiObject` pass. */
const generated = new WeakMap<ApiObject, GeneratedObject>();

/** Unset for an object that the user wrote. */
export function asGenerated(object: ApiObject): GeneratedObject | undefined {
  return generated.get(object);
}

/**
 * It is a plain `ApiObject`, because an imported class would drop the fields that a patch adds and it does not know.
 */
export class GeneratedObject extends ApiObject {
  patched = false;
  /** The user's object that this is a copy of. Findings about the copy are mended and acknowledged there. */
  copyOf?: ApiObject;
  private manifest?: Manifest;

  constructor(
    scope: Construct,
    childId: string,
    id: ObjectId,
    metadata: ApiObjectMetadata,
    private readonly ensureCompiled: () => void,
  ) {
    const { apiVersion, kind, name, namespace = metadata.namespace } = id;
    const spec = Lazy.any({ produce: () => this.manifest?.spec });
    super(scope, childId, { apiVersion, kind, metadata: { ...metadata, name, namespace }, spec });
    generated.set(this, this);
  }

  fill(manifest: Manifest): void {
    const [before, after] = [this.manifest?.metadata, manifest.metadata];
    // cdk8s cannot remove a label or an annotation, but drops one that resolves to nothing.
    for (const key of Object.keys({ ...before?.labels, ...after?.labels })) {
      this.metadata.addLabel(key, Lazy.any({ produce: () => after?.labels?.[key] }));
    }
    for (const key of Object.keys({ ...before?.annotations, ...after?.annotations })) {
      this.metadata.addAnnotation(key, Lazy.any({ produce: () => after?.annotations?.[key] }));
    }
    this.manifest = manifest;
  }

  /** Its manifest for the rules. Serializing is most of a synth's cost, so it is left out where it changes nothing. */
  current(): Manifest {
    const spec = this.manifest?.spec;
    if (this.patched || hasCustomResolvers(App.of(this)) || !isPlainData(spec)) return this.toJson();
    return { apiVersion: this.apiVersion, kind: this.kind, metadata: this.metadata.toJson(), spec };
  }

  override addJsonPatch(...ops: JsonPatch[]): void {
    this.patched = true;
    super.addJsonPatch(...ops);
  }

  override toJson(): Manifest {
    this.ensureCompiled();
    return super.toJson();
  }
}

/** Stands in for an object that has left the tree, which cannot take it back. Users may hold it, and patch it. */
class StandIn extends ApiObject {
  constructor(
    scope: Construct,
    private readonly object: GeneratedObject,
  ) {
    const { apiVersion, kind, name } = object;
    super(scope, object.node.id, { apiVersion, kind, metadata: { name } });
    generated.set(this, object);
  }

  override toJson(): Manifest {
    return this.object.toJson();
  }
}

/**
 * The objects of one construct. Those that it may need exist from the start, so that users can patch them and cdk8s
 * orders them alike in every kind of synth. A compilation then removes the ones that it does not need.
 */
export class GeneratedObjects {
  private readonly objects = new Map<string, GeneratedObject>();

  /** @param name The name that the construct gives its main objects. */
  constructor(
    private readonly owner: Construct,
    private readonly name: string,
    private readonly metadata: ApiObjectMetadata,
    private readonly ensureCompiled: () => void,
  ) {}

  /** The object with this id, which is made if it does not exist yet. */
  declare(id: ObjectId): GeneratedObject {
    const childId = this.childIdOf(id);
    const object =
      this.objects.get(childId) ?? new GeneratedObject(this.owner, childId, id, this.metadata, this.ensureCompiled);
    this.objects.set(childId, object);
    return object;
  }

  /**
   * The object that a user asks for. It throws if there is none.
   *
   * @param what What the error calls the construct.
   * @param others Objects that the construct uses, but has not generated.
   */
  find(what: string, kind: string, name: string, others: readonly ApiObject[] = []): ApiObject {
    const all = () => [...others, ...this.objects.values()];
    const lookUp = () => all().findLast((object) => object.kind === kind && object.name === name);
    // Some objects, such as the route for a further port, are known only once the app has been compiled.
    if (!lookUp()) this.ensureCompiled();
    const found = lookUp();
    if (found) return found;
    const known = all().map((object) => `${object.kind} ${quote(object.name)}`);
    const fix = known.length > 0 ? `ask for one of ${known.join(', ')}` : 'it has no objects of its own';
    throw new Error(`[${this.owner.node.path}] the ${what} has no ${quote(kind)} named ${quote(name)}; ${fix}`);
  }

  /** A manifest as it would be written, with the metadata and the patches that the user has given its object. */
  preview(manifest: Manifest): Manifest {
    return this.fill(manifest).current();
  }

  /** Makes the tree hold exactly these manifests, and reports the patches to objects that are left out. */
  emit(manifests: readonly Manifest[], originals?: ReadonlyMap<Manifest, Manifest>): Finding[] {
    const unused = new Set(this.objects.values());
    for (const manifest of manifests) {
      const object = this.fill(manifest);
      const original = originals?.get(manifest);
      object.copyOf = original && UserObject.ofManifest(original)?.object;
      unused.delete(object);
      if (!this.owner.node.tryFindChild(object.node.id)) new StandIn(this.owner, object);
    }
    for (const { node } of unused) this.owner.node.tryRemoveChild(node.id);
    return [...unused].filter(({ patched }) => patched).map((object) => this.unusedPatch(object));
  }

  /** The kind, and what the object's name adds to the construct's, as in `Service` and `Service-canary`. */
  private childIdOf({ apiVersion, kind, name, namespace }: ObjectId): string {
    const suffix = name.startsWith(this.name) ? name.slice(this.name.length) : `:${name}`;
    const elsewhere = namespace !== undefined && namespace !== this.metadata.namespace;
    const childId = `${kind}${suffix}${elsewhere ? `@${namespace}` : ''}`;
    // Defaults that are set after the construct may choose another version of the API than it expected.
    const namesake = this.objects.get(childId);
    return namesake && namesake.apiVersion !== apiVersion ? `${childId}:${apiVersion}` : childId;
  }

  private fill(manifest: Manifest): GeneratedObject {
    const { apiVersion, kind, metadata } = manifest;
    const object = this.declare({ apiVersion, kind, name: metadata?.name ?? '', namespace: metadata?.namespace });
    object.fill(manifest);
    return object;
  }

  private unusedPatch({ kind, name }: ApiObject): Finding {
    return problem(
      this.owner.node.path,
      'unused-patch',
      `${kind}/${name}`,
      `${kind} ${quote(name)} has a JSON patch, but no such object is needed`,
      'set the prop that calls for it, or remove the patch',
    );
  }
}

function hasCustomResolvers({ resolvers }: App): boolean {
  return resolvers.some((resolver) => !BUILT_IN_RESOLVERS.some((type) => resolver instanceof type));
}

/** Whether a value holds nothing that cdk8s would resolve, such as a `Lazy`. */
function isPlainData(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'function';
  const plain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return plain && Object.values(value).every(isPlainData);
}
