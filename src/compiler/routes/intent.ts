// What the route constructs hand to the compiler.
import { Manifest } from '../../core/manifests';
import { Actions, PathMatch, RequestMatch } from '../../routers/traffic/http';
import { Address, Caller, MeshConfig, RequestPolicy, Row } from '../../routers/traffic/model';
import { BackendIntent } from '../intent';

export interface RouteIntent extends Address {
  readonly owner: string;
  readonly mesh: MeshConfig;
  readonly hosts: readonly string[];
  readonly gateways: readonly string[];
  /** The service whose own name it routes. */
  readonly service?: Address;
  readonly order?: number;
  readonly rules: readonly RuleIntent[];
}

export interface AdoptionIntent {
  readonly owner: string;
  readonly manifest: Manifest;
  readonly references: readonly BackendIntent[];
}

/** Lists hold alternatives, and an empty one would match nothing. */
export interface RuleIntent extends Pick<RequestMatch, 'headers' | 'cookies' | 'query'> {
  readonly layer: Row['layer'];
  readonly name?: string;
  readonly port?: number;
  readonly callers?: readonly Caller[];
  readonly paths?: readonly PathMatch[];
  readonly methods?: readonly string[];
  readonly sniHosts?: readonly string[];
  readonly backends: readonly BackendIntent[];
  readonly mirrors: readonly { readonly backend: BackendIntent; readonly percent: number }[];
  readonly policy: RequestPolicy;
  readonly actions: Actions;
}
