// A released ConfigMap. The manifests hold the user's own, and a pod template that names a copy of it by its content.
// The controller makes that copy, so no tool that prunes manifests can take it from the pods that still need it.
import { CONFIG_ANNOTATION } from './api/names';
import type { PodTemplate } from './observed';
import { fingerprint } from '../core/fingerprint';

export interface ConfigContent {
  readonly data?: Readonly<Record<string, string>>;
  readonly binaryData?: Readonly<Record<string, string>>;
}

/** By the copy's name, the name of the ConfigMap that it is made from. */
export type ConfigCopies = Readonly<Record<string, string>>;

const MAX_COPIES = 100;
const isName = (name: unknown) => typeof name === 'string' && /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/.test(name);

/** Each Deployment has its own copy, so that none has to know when another is done with it. */
export function copyName(deployment: string, source: string, { data, binaryData }: ConfigContent): string {
  const sorted = (entries: object = {}) => Object.entries<string>({ ...entries }).sort(([a], [b]) => (a < b ? -1 : 1));
  const binary = sorted(binaryData).map(([key, value]) => [key, Buffer.from(value, 'base64').toString('base64')]);
  return `${source.slice(0, 242).replace(/[-.]+$/, '')}-${fingerprint(JSON.stringify([deployment, source, sorted(data), binary]))}`;
}

/** The copies that a template asks for. Anyone may have written the annotation. */
export function copiesFor(template?: PodTemplate): ConfigCopies | undefined {
  const text = template?.metadata?.annotations?.[CONFIG_ANNOTATION];
  if (text === undefined) return undefined;
  try {
    return Object.fromEntries(
      Object.entries<string>(JSON.parse(text))
        .filter((names) => names.every(isName))
        .slice(0, MAX_COPIES),
    );
  } catch {
    return undefined;
  }
}
