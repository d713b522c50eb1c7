import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { describeFinding } from '../../core/findings';
import { Manifest } from '../../core/manifests';
import { problem, ProblemId } from '../../routers/traffic/problems';

/**
 * One of the user's objects that the compiler reads and may amend. A JSON patch cannot do that: it must be known before
 * the user's last change to the object, and cannot be taken back. So the amendment is laid over the object's own
 * `toJson`.
 */
export class UserObject {
  private static readonly instances = new WeakMap<ApiObject, UserObject>();
  private static reads = new WeakMap<UserObject, Manifest>();
  private static readonly readers = new WeakMap<Manifest, UserObject>();
  private static changes = new WeakMap<UserObject, Manifest>();
  private static annotations = new WeakMap<UserObject, Record<string, string>>();

  static of(object: ApiObject, ensureCompiled: () => void): UserObject {
    const instance = UserObject.instances.get(object) ?? new UserObject(object, ensureCompiled);
    UserObject.instances.set(object, instance);
    return instance;
  }

  /** An object's manifest for the rules. If this compilation has read or amended it, it is not serialized again. */
  static peek(object: ApiObject): Manifest {
    const instance = UserObject.instances.get(object);
    return instance?.amended ?? (instance && UserObject.reads.get(instance)) ?? object.toJson();
  }

  /** An object as its author has written it so far. Unlike `toJson`, this starts no compilation. */
  static readNow<T extends Manifest>(object: ApiObject): T {
    return (UserObject.instances.get(object)?.serialize() ?? object.toJson()) as T;
  }

  /** The object whose `read` gave this manifest. */
  static readAs(manifest: Manifest): UserObject | undefined {
    return UserObject.readers.get(manifest);
  }

  /** A compilation starts with this, since users may have changed their objects after the last. */
  static forgetReads(): void {
    UserObject.reads = new WeakMap();
    UserObject.changes = new WeakMap();
    UserObject.annotations = new WeakMap();
  }

  private readonly serialize: () => Manifest;
  private readonly amendments = new Map<Construct, Manifest>();

  private constructor(
    readonly object: ApiObject,
    ensureCompiled: () => void,
  ) {
    this.serialize = object.toJson.bind(object);
    object.toJson = () => {
      ensureCompiled();
      const { amended } = this;
      const manifest = amended ? structuredClone(amended) : this.serialize();
      const added = UserObject.annotations.get(this);
      const { metadata } = manifest;
      return added
        ? { ...manifest, metadata: { ...metadata, annotations: { ...metadata?.annotations, ...added } } }
        : manifest;
    };
  }

  /** As its author wrote it, patches included. */
  read<T extends Manifest>(): T {
    const manifest = UserObject.reads.get(this) ?? this.serialize();
    UserObject.reads.set(this, manifest);
    UserObject.readers.set(manifest, this);
    return manifest as T;
  }

  /** Until the next compilation. */
  annotate(key: string, value: string): void {
    UserObject.annotations.set(this, { ...UserObject.annotations.get(this), [key]: value });
  }

  /** Until the next compilation, and on top of the earlier changes in this one. */
  change(apply: (manifest: Manifest) => Manifest): void {
    UserObject.changes.set(this, apply(UserObject.changes.get(this) ?? this.read()));
  }

  amend(by: Construct, manifest: Manifest | undefined): void {
    if (manifest) this.amendments.set(by, manifest);
    else this.amendments.delete(by);
  }

  private get amended(): Manifest | undefined {
    const [amended] = this.amendments.values();
    return amended ?? UserObject.changes.get(this);
  }
}

/** For a mistake that leaves nothing to construct. All others wait for the synth, to be reported together. */
export function refuse(asker: Construct, id: ProblemId, message: string, fix: string): never {
  const { path, scope, id: childId } = asker.node;
  scope?.node.tryRemoveChild(childId);
  throw new Error(`[${path}] ${describeFinding(problem(path, id, undefined, message, fix))}`);
}
