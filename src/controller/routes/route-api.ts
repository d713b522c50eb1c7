import type { Destination, Mirror } from '../../release/observed';
import type { KubeObject } from '../../kube/resources';

export interface RouteObject extends KubeObject {
  readonly spec?: unknown;
}

/** All that the controller knows of a kind of route. Every destination has its weight in a field named `weight`. */
export interface RouteApi {
  /** Each list of destinations that share a rule's traffic. */
  splits(route: RouteObject): Destination[][];
  /** Those that state a percentage. */
  mirrors(route: RouteObject): Mirror[];
}
