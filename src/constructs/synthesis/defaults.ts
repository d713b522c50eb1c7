import { IConstruct } from 'constructs';
import { MeshConfig } from '../../routers/traffic/model';
import { Mesh } from '../mesh';
import type { MeshDefaultsOptions } from '../mesh-defaults';

const DEFAULT_MESH = Mesh.istio();
const defaults = new WeakMap<IConstruct, MeshDefaultsOptions>();

export function addDefaults(scope: IConstruct, options: MeshDefaultsOptions): void {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  defaults.set(scope, { ...defaults.get(scope), ...Object.fromEntries(given) });
}

/** For each setting, the value of the nearest scope that has one. */
export function defaultsOf(construct: IConstruct): MeshDefaultsOptions {
  return Object.assign({}, ...construct.node.scopes.map((scope) => defaults.get(scope)));
}

export function meshOf(construct: IConstruct, own?: Mesh): MeshConfig {
  return (own ?? defaultsOf(construct).mesh ?? DEFAULT_MESH)._config;
}
