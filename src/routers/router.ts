import type { Kind, Manifest, ManifestSet } from '../core/manifests';
import type { ServiceDirectory } from './common/directory';
import type { Backend, RouteApi } from './common/route';
import type { Rule } from './common/rule';
import type { RouteSummary } from './common/summary';
import type { RouteTracer } from './common/trace/model';
import type { Report } from './traffic/problems';
import type { Adoption, FindCallee, FindCallers, Renderer } from './traffic/renderer';

/** All that the library and the command line know of one route API. */
export interface Router extends RouteApi {
  /** As messages show it. */
  readonly name: string;
  /** States the API's features, and writes the traffic model in it. */
  readonly renderer: Renderer;
  /** The kinds that the renderer writes. */
  readonly writtenKinds: readonly Kind[];
  /** The further kinds that its rules and its tracer read. */
  readonly otherKinds: readonly Kind[];
  /** The fields of a route that the controller edits, as jq paths for Argo CD to ignore. */
  readonly steppedFields: readonly string[];
  readonly rules: readonly Rule[];
  tracer(directory: ServiceDirectory): RouteTracer;
  /** Its routes in words, for `graph`. */
  summarize(directory: ServiceDirectory): RouteSummary[];

  /** Writes pairs into a route that the user wrote. Unset where the API's routes cannot be adopted. */
  adopt?(original: Manifest, find: FindCallee, report: Report): Adoption;
  /** Writes lanes into one of its manifests, if that is a route. Unset where the API has none. */
  withLanes?(manifest: Manifest, callersOf: FindCallers, report: Report): Manifest;
  /** Where the API forbids a Service as its own backend: the name of the one that stands for its stable pods. */
  stableServiceName?(service: string): string;
  /** Where the API names Services by host: the cluster's DNS domain, as far as the manifests show it. */
  clusterDomainIn?(manifests: ManifestSet): string | undefined;
  /** Where a backend can select some of a Service's pods: whether these are not the pods that are released. */
  reachesOtherPods?(backend: Backend, manifests: ManifestSet): boolean;
}
