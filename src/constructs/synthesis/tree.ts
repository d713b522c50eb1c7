// What the library needs of the construct tree, and cdk8s does not offer.
import { ApiObject, Chart, JsonPatch } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { describeFinding } from '../../core/findings';
import { problem, ProblemId } from '../../routers/traffic/problems';

export function apiObjectsIn(scope: IConstruct): ApiObject[] {
  return scope.node.findAll().filter((construct): construct is ApiObject => ApiObject.isApiObject(construct));
}

/** Like `Chart.of`, but it does not throw for a construct outside any chart. */
export function chartOf(construct: IConstruct | undefined): Chart | undefined {
  return !construct || Chart.isChart(construct) ? construct : chartOf(construct.node.scope);
}

/** The name that the chart gives a construct. A chart names only objects, so one is made for the purpose. */
export function generateName(owner: Construct): string {
  const { name, node } = new ApiObject(owner, 'Default', { apiVersion: 'v1', kind: 'Service' });
  owner.node.tryRemoveChild(node.id);
  return name;
}

/** cdk8s puts the chart's namespace on every object, even on one whose kind has none. */
export function clusterScoped(object: ApiObject): void {
  if (object.metadata.namespace) object.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
}

/**
 * Takes a construct out of the tree and throws, for a mistake that leaves nothing to construct. All other mistakes
 * wait for the synth, to be reported together.
 */
export function refuse(construct: Construct, id: ProblemId, message: string, fix: string): never {
  const { path, scope, id: childId } = construct.node;
  scope?.node.tryRemoveChild(childId);
  throw new Error(`[${path}] ${describeFinding(problem(path, id, undefined, message, fix))}`);
}

// TypeScript requires this signature of a mixin's constructor.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Class<T> = new (...args: any[]) => T;

/**
 * Returns a function that moves an existing construct to a subclass of its own class, and so overrides its methods in
 * every language. Assigning a method to the construct would not: jsii calls the one that it finds on the class.
 */
export function mixin<T extends IConstruct>(extend: (Base: Class<T>) => Class<T>): (construct: T) => void {
  const subclasses = new WeakMap<Class<T>, Class<T>>();
  return (construct) => {
    const Base = construct.constructor as Class<T>;
    const Subclass = subclasses.get(Base) ?? Object.defineProperty(extend(Base), 'name', { value: Base.name });
    subclasses.set(Base, Subclass);
    Object.setPrototypeOf(construct, Subclass.prototype);
  };
}
