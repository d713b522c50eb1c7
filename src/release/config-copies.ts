// Keeps the copies of released ConfigMaps in step with the pods that need them.
import type { Change } from './change';
import { copiesFor } from './config-maps';
import type { Report, ReleaseContext } from './context';
import { parseTemplate } from './template';

/** Makes the copies that the Deployment asks for, and deletes those that no pod runs with or may return to. */
export function syncConfigCopies(context: ReleaseContext): Change[] {
  const {
    deployment,
    observed: { configCopies },
    state,
    members,
    unowned,
  } = context;
  if (!deployment || !configCopies) return [];
  const users = [
    deployment.configCopies,
    ...[state.stable, state.previous].map((record) => record && copiesFor(parseTemplate(record.template))),
    ...[...members, ...unowned].filter(({ empty }) => !empty).map((set) => set.configCopies),
  ];
  const unused = configCopies.filter(
    ({ name, ownerUid }) => ownerUid === deployment.uid && !users.some((copies) => copies?.[name]),
  );
  return [
    ...missing(context).map(([name, source]) => ({ op: 'copyConfig' as const, deployment, name, source })),
    ...unused.map((copy) => ({ op: 'deleteConfig' as const, copy })),
  ];
}

/** Why the Deployment's template cannot start yet, if it cannot. */
export function waitingForCopies(context: ReleaseContext): Report | undefined {
  const { configCopies, refusal } = context.observed;
  const [[name, source] = []] = missing(context);
  if (!name) return undefined;
  if (!configCopies) {
    const message = `The pods need a copy of ConfigMap ${source}. Set releaseConfigMaps on the CanaryController, so that it may make one.`;
    return { phase: 'Stalled', reason: 'ConfigMapsNotReleased', message, warning: true };
  }
  return refusal
    ? {
        phase: 'Stalled',
        reason: 'ConfigMapNotCopied',
        message: `ConfigMap ${source} cannot be copied: ${refusal}.`,
        warning: true,
      }
    : {
        phase: 'Progressing',
        reason: 'CopyingConfigMap',
        message: `Copying ConfigMap ${source} to ${name}.`,
        stallsAs: 'ConfigMapNotCopied',
      };
}

function missing({ deployment, observed: { configCopies = [] } }: ReleaseContext): [string, string][] {
  return Object.entries(deployment?.configCopies ?? {}).filter(
    ([name]) => !configCopies.some((copy) => copy.name === name),
  );
}
