import { quote } from '../../core/findings';
import { VOLUME_CLAIM } from '../../core/kinds';
import { Field, ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../../routers/common/rule';
import { releasedDeployments } from '../../routers/common/workloads';

/** Disks that attach to one node. Those of the second list attach to many, if all only read. */
const DISKS = ['awsElasticBlockStore', 'azureDisk', 'cinder'];
const DISKS_FOR_ONE_WRITER = ['gcePersistentDisk', 'iscsi', 'rbd'];

const FIX =
  'give each pod a volume of its own with "ephemeral", use one that is ReadWriteMany, or leave this Deployment to ' +
  'roll out by itself';

export const exclusiveVolume: Rule = {
  id: 'exclusive-volume',
  severity: 'warning',
  check: (manifests) =>
    [...releasedDeployments(manifests)].flatMap(({ spec }) => {
      const pod = spec.at('template', 'spec');
      return pod.at('volumes').items.flatMap((volume) => violationsOf(volume, pod, manifests));
    }),
};

function violationsOf(volume: Field, pod: Field, manifests: ManifestSet): Violation[] {
  const limit = limitOf(volume, manifests);
  if (!limit || (limit === 'node' && staysOnOneNode(pod))) return [];
  const outcome = limit === 'pod' ? 'can never start' : 'starts only if it lands on the same node';
  const message =
    `only one ${limit} can mount volume ${quote(volume.at('name').value)}, and a canary runs beside the stable ` +
    `pods, so it ${outcome}`;
  return [{ at: volume, message, fix: FIX }];
}

/** What the volume is limited to one of. A claim that is not among the manifests may be of any kind. */
function limitOf(volume: Field, manifests: ManifestSet): 'pod' | 'node' | undefined {
  const written = volume.pick(...DISKS_FOR_ONE_WRITER).some((disk) => disk.at('readOnly').value !== true);
  if (written || volume.pick(...DISKS).length > 0) return 'node';
  const name = volume.at('persistentVolumeClaim', 'claimName').text;
  const claim = name ? manifests.find(VOLUME_CLAIM, volume.entry.namespace, name) : undefined;
  const modes = claim?.spec.at('accessModes').texts ?? [];
  if (modes.includes('ReadWriteOncePod')) return 'pod';
  return modes.length > 0 && modes.every((mode) => mode === 'ReadWriteOnce') ? 'node' : undefined;
}

function staysOnOneNode(pod: Field): boolean {
  const hostname = 'kubernetes.io/hostname';
  const together = pod.at('affinity', 'podAffinity', 'requiredDuringSchedulingIgnoredDuringExecution').items;
  return (
    pod.at('nodeName').filled ||
    pod.at('nodeSelector', hostname).filled ||
    together.some((term) => term.at('topologyKey').value === hostname)
  );
}
