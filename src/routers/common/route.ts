// A route as it is read from a manifest, whatever its API and whoever wrote it. Every part keeps the field that it
// came from, so that a finding can point at it and the controller can edit it.
import type { Entry, Field } from '../../core/manifests';
import type { AnyTextMatch } from '../../core/text-match';
import { type Labels, type Lane, type Role, ROLES, type RouteView } from '../../release/observed';

export type Layer = 'http' | 'tls' | 'tcp';

export interface Route {
  readonly entry: Entry;
  /** What it routes. A Service is given as `namespace/name`. */
  readonly hosts: readonly string[];
  /** Whether it applies to callers inside the mesh. */
  readonly inMesh: boolean;
  /** The gateways that it is bound to, each as `namespace/name`. */
  readonly gateways: readonly string[];
  /** In the order in which they are written. */
  readonly rules: readonly RouteRule[];
}

export interface RouteRule {
  readonly at: Field;
  readonly name?: string;
  readonly layer: Layer;
  /** Alternatives. A rule that states none has one, which takes every request. */
  readonly matches: readonly RouteMatch[];
  readonly backends: readonly Backend[];
  readonly mirrors: readonly Mirror[];
  readonly lane?: Lane;
}

/** A member of a group, as the proxies of its pods are told from all others. */
export interface LaneCaller {
  /** Of its `CanaryRelease`. */
  readonly name: string;
  /** Unset where the app leaves it to `kubectl`. It is then the route's. */
  readonly namespace?: string;
  /** Those of its Deployment's selector, which no commit can change. */
  readonly labels: Labels;
}

export interface RouteMatch {
  /** The match, or the rule if it states none. */
  readonly at: Field;
  /** All of them must hold. */
  readonly conditions: readonly Condition[];
}

/** A test of one part of a request. */
export interface Condition {
  readonly at: Field;
  readonly part: 'path' | 'method' | 'scheme' | 'authority' | 'header' | 'query';
  /** Of the header or the query parameter. It is empty for the other parts. */
  readonly name: string;
  readonly text: AnyTextMatch;
  /** Set where the request must fail the test. */
  readonly negated?: boolean;
}

/** Where a rule sends requests, or copies of them. */
export interface Target {
  readonly at: Field;
  /** The field that holds its name or host. */
  readonly nameAt: Field;
  /** A Service as `namespace/name`. Anything else has a text that no Service has, such as its host. */
  readonly service: string;
  readonly port?: number;
  readonly subset?: string;
}

export interface Backend extends Target {
  /** The element of the rule's list. In every API it has the weight, in a field named `weight`. */
  readonly item: Field;
  /** With the API's default. */
  readonly weight: number;
  /** What both halves of a pair have in common, such as port and subset. */
  readonly variant: string;
  readonly role?: Role;
}

export interface Mirror extends Target {
  readonly percent: number;
  /** Set where the percentage is written in the field that a release steps. */
  readonly percentAt?: Field;
}

/** A kind of route as the API server serves it. */
export interface RouteResource {
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  /** Newest first, because a write through an older version could drop fields. */
  readonly versions: readonly string[];
  /** Set where such a route can name only the Services of its own namespace. */
  readonly ownNamespaceOnly?: true;
}

/** The half of a router that runs in the controller. */
export interface RouteApi {
  readonly resources: readonly RouteResource[];
  /** Safe on a manifest of any shape. */
  parse(entry: Entry): Route;
  /** For a route that holds a step's mirrors only during that step: where they are, or would be. */
  mirrorsOnDemand?(route: Route): Pick<RouteView, 'mirrors' | 'unmirroredBy'> | undefined;
}

/** The role that a value of the role header names. */
export function roleNamed({ text }: Field): Role | undefined {
  return ROLES.find((role) => role === text);
}

export function pathOf({ conditions }: RouteMatch): AnyTextMatch | undefined {
  return conditions.find(({ part }) => part === 'path')?.text;
}

/** The same backends, with weights that add up to 100 unless all are 0. */
export function inPercent<T extends { readonly weight: number }>(backends: readonly T[]): T[] {
  const total = backends.reduce((sum, { weight }) => sum + weight, 0);
  return backends.map((backend) => ({ ...backend, weight: total > 0 ? (backend.weight * 100) / total : 0 }));
}
