// How Istio's objects spell hosts, durations and empty blocks.
import { formatDuration } from '../../../core/durations';
import { serviceHost } from '../../../core/hosts';
import { Address, isSet, MeshConfig } from '../../traffic/model';

/**
 * Istio expands a name without dots in the namespace of the object that holds it, which is right where the app states
 * none.
 */
export function hostOf({ name, namespace }: Address, { clusterDomain }: MeshConfig): string {
  return namespace === undefined ? name : serviceHost(name, namespace, clusterDomain);
}

export function duration(millis: number | undefined): string | undefined {
  return millis === undefined ? undefined : formatDuration(millis);
}

/** Undefined where there is nothing to map, so that no empty block is written. */
export function mapValues<A, B>(
  record: Readonly<Record<string, A>> | undefined,
  map: (value: A) => B,
): Record<string, B> | undefined {
  return record && mapEntries(Object.entries(record), map);
}

export function mapEntries<A, B>(entries: readonly [string, A][], map: (value: A) => B): Record<string, B> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries.map(([key, value]) => [key, map(value)])) : undefined;
}

/** Istio rejects empty blocks. */
export function unlessUnset<T>(block: T): T | undefined {
  return isSet(block) ? block : undefined;
}

export function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
