// Examines whether the members of each release group can wait for each other with success.
import { orNothing } from '../../../kube/client';
import { objectKey, RELEASES } from '../../../kube/resources';
import type { ReleaseObject } from '../../../kube/views';
import { CONTROLLER_LABEL } from '../../../release/api/names';
import { commitOf, memberKeys } from '../../../release/group/members';
import type { Session } from '../access/session';
import { type Diagnosis, error, ok, unknown, warning } from './diagnosis';
import { applicationNameOf, type Facts } from './facts';
import { controllersOf } from './findings';

export async function examineGroups(session: Session, facts: Facts): Promise<Diagnosis[]> {
  const groups = new Map<string, { name: string; keys: string[] }>();
  for (const { namespace, spec } of facts.releases) {
    const keys = spec.group && memberKeys(spec.group, namespace);
    if (spec.group && keys) groups.set(`${spec.group.name} ${keys}`, { name: spec.group.name, keys });
  }
  const diagnoses: Diagnosis[] = [];
  for (const { name, keys } of groups.values()) {
    const read = (key: string) => session.get<ReleaseObject>(RELEASES, ...(key.split('/') as [string, string]));
    const members = await Promise.all(keys.map(read)).catch(orNothing(403));
    diagnoses.push(
      members
        ? examineGroup(name, keys, members, facts)
        : unknown(`You may not read all of group ${name}: ${keys.join(', ')}.`, 'Ask for that permission.'),
    );
  }
  return diagnoses;
}

function examineGroup(
  name: string,
  keys: readonly string[],
  found: readonly (ReleaseObject | undefined)[],
  facts: Facts,
): Diagnosis {
  const members = found.filter((member) => member !== undefined);
  const missing = keys.filter((_, i) => !found[i]);
  if (missing.length > 0) {
    return error(
      `Group ${name} can start no release without ${missing.join(', ')}.`,
      'Apply all of its members, or take them out of the ReleaseGroup and apply the rest.',
    );
  }
  const controllers = members.map(({ metadata: { namespace, labels } }) =>
    controllersOf({ namespace, controllerClass: labels?.[CONTROLLER_LABEL] }, facts),
  );
  if (facts.controllers?.length && !controllers[0].some((one) => controllers.every((own) => own.includes(one)))) {
    return error(
      `No controller takes all of group ${name}: ${keys.join(', ')}.`,
      'Give them one "controllerClass", and add their namespaces to "namespaces" on its CanaryController.',
    );
  }
  if (new Set(members.map(({ spec }) => commitOf(spec))).size > 1) {
    const commits = members.map(({ metadata, spec }) => {
      const application = applicationNameOf(metadata);
      const source = application ? ` from Application ${application}` : '';
      return `${objectKey(metadata)} has ${commitOf(spec) ?? 'no group'}${source}`;
    });
    return warning(
      `Group ${name} is half applied, and starts no release: ${commits.join(', ')}.`,
      "Apply the same commit to all. No member's sync may wait for the health of another's.",
    );
  }
  return ok(`The members of group ${name} are from one commit: ${keys.join(', ')}.`);
}
