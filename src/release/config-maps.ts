// A released ConfigMap. The manifests hold the user's own, and a pod template that names a copy of it by its content.
// The controller makes that copy, so no tool that prunes manifests can take it from the pods that still need it.
import { fingerprint } from '../core/fingerprint';
import { CONFIG_ANNOTATION } from './api/names';
import type { Change } from './change';
import type { ReleaseContext } from './context';
import type { ConfigCopies, PodTemplate } from './observed';
import type { Report } from './result';
import { parseTemplate } from './template';

export interface ConfigContent {
  readonly data?: Readonly<Record<string, string>>;
  readonly binaryData?: Readonly<Record<string, string>>;
}

const MAX_COPIES = 100;
const isName = (name: unknown) => typeof name === 'string' && /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/.test(name);

/** Each Deployment has its own copy, so that none has to know when another is done with it. */
export function copyName(deployment: string, source: string, { data, binaryData }: ConfigContent): string {
  const sorted = (entries: object = {}) => Object.entries<string>({ ...entries }).sort(([a], [b]) => (a < b ? -1 : 1));
  const binary = sorted(binaryData).map(([key, value]) => [key, Buffer.from(value, 'base64').toString('base64')]);
  const hash = fingerprint(JSON.stringify([deployment, source, sorted(data), binary]));
  return `${source.slice(0, 242).replace(/[-.]+$/, '')}-${hash}`;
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

/** Makes the copies that the Deployment asks for, and deletes those that no pod runs with or may return to. */
export function syncConfigCopies(context: ReleaseContext): Change[] {
  const { deployment, state, owned, unowned } = context;
  const { configCopies } = context.observed;
  if (!deployment || !configCopies) return [];
  const users = [
    deployment.configCopies,
    ...[state.stable, state.previous].map((record) => record && copiesFor(parseTemplate(record.template))),
    ...[...owned, ...unowned].filter(({ empty }) => !empty).map((set) => set.configCopies),
  ];
  const unused = configCopies.filter(
    ({ name, ownerUid }) => ownerUid === deployment.uid && !users.some((copies) => copies?.[name]),
  );
  return [
    ...missingCopies(context).map(([name, source]) => ({ op: 'copyConfig' as const, deployment, name, source })),
    ...unused.map((copy) => ({ op: 'deleteConfig' as const, copy })),
  ];
}

/** Why the Deployment's template cannot start yet, if it cannot. */
export function waitingForCopies(context: ReleaseContext): Report | undefined {
  const { configCopies, refusal } = context.observed;
  const missing = missingCopies(context).at(0);
  if (!missing) return undefined;
  const [name, source] = missing;
  if (!configCopies) {
    const message =
      `The pods need a copy of ConfigMap ${source}. ` +
      'Set releaseConfigMaps on the CanaryController, so that it may make one.';
    return { phase: 'Stalled', reason: 'ConfigMapsNotReleased', message, warning: true };
  }
  if (refusal) {
    const message = `ConfigMap ${source} cannot be copied: ${refusal}.`;
    return { phase: 'Stalled', reason: 'ConfigMapNotCopied', message, warning: true };
  }
  const message = `Copying ConfigMap ${source} to ${name}.`;
  return { phase: 'Progressing', reason: 'CopyingConfigMap', message, stallsAs: 'ConfigMapNotCopied' };
}

function missingCopies({ deployment, observed }: ReleaseContext): [name: string, source: string][] {
  const wanted = Object.entries(deployment?.configCopies ?? {});
  return wanted.filter(([name]) => !observed.configCopies?.some((copy) => copy.name === name));
}
