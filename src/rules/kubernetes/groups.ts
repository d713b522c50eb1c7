// A release group whose members would wait for each other in vain, as far as the same manifests show.
import { quote } from '../../core/findings';
import { cached, Entry, Field, ManifestSet } from '../../core/manifests';
import { CONTROLLER_LABEL } from '../../release/api/names';
import { RELEASE } from '../../routers/common/releases';
import { Rule } from '../../routers/common/rule';
import { actsOn, controllersIn } from './controllers';

const WAVE_ANNOTATION = 'argocd.argoproj.io/sync-wave';

export const splitGroup: Rule = {
  id: 'split-group',
  severity: 'error',
  *check(manifests) {
    for (const { name, members } of groupsIn(manifests)) {
      const [first] = members;
      const stranger = members.find((member) => classOf(member).text !== classOf(first).text);
      if (stranger) {
        yield {
          at: classOf(stranger),
          message:
            `it is for ${describeClass(stranger)} and ${first.place} is for ${describeClass(first)}, but one ` +
            `controller must release all of group ${quote(name)}`,
          fix: 'give all members the same controllerClass',
        };
        continue;
      }
      const controllers = controllersIn(manifests).filter((each) => members.some((member) => actsOn(each, member)));
      if (controllers.length === 0 || controllers.some((each) => members.every((m) => actsOn(each, m)))) continue;
      for (const { root, namespace } of members.filter((member) => !actsOn(controllers[0], member))) {
        yield {
          at: root.at('metadata', 'namespace'),
          message: `the controller of the rest of group ${quote(name)} does not watch namespace ${quote(namespace)}`,
          fix: 'list the namespaces of all members in namespaces of one CanaryController',
        };
      }
    }
  },
};

export const groupAcrossWaves: Rule = {
  id: 'group-across-waves',
  severity: 'error',
  *check(manifests) {
    for (const { name, members } of groupsIn(manifests)) {
      const earliest = members.reduce((a, b) => (waveOf(b) < waveOf(a) ? b : a));
      const deployments = members.flatMap(
        ({ namespace, spec }) =>
          manifests.find('apps/Deployment', namespace, spec.at('target', 'deployment').asText) ?? [],
      );
      for (const late of [...members, ...deployments].filter((entry) => waveOf(entry) > waveOf(earliest))) {
        yield {
          at: late.root.at('metadata', 'annotations', WAVE_ANNOTATION),
          message:
            `Argo CD applies its sync wave ${waveOf(late)} only when the release of ${earliest.place} in wave ` +
            `${waveOf(earliest)} has ended, but that release waits for all of group ${quote(name)}`,
          fix: "put the members' Deployments and releases in one wave, and order them with inOrder on the ReleaseGroup",
        };
      }
    }
  },
};

const classOf = ({ root }: Entry): Field => root.at('metadata', 'labels', CONTROLLER_LABEL);
const waveOf = ({ root }: Entry): number => Number(root.at('metadata', 'annotations', WAVE_ANNOTATION).text) || 0;

function describeClass(release: Entry): string {
  const { text } = classOf(release);
  return text === undefined ? 'the controller without a class' : `the controller of class ${quote(text)}`;
}

/** Each group once, with those of its members that are among the manifests. */
const groupsIn = cached((manifests: ManifestSet) =>
  manifests.all(RELEASE).flatMap((release) => {
    const group = release.spec.at('group');
    const members = group
      .at('members')
      .items.flatMap(
        (member) =>
          manifests.find(RELEASE, member.at('namespace').text ?? release.namespace, member.at('name').asText) ?? [],
      );
    return members[0] === release ? [{ name: group.at('name').asText, members }] : [];
  }),
);
