// Members of a release group.
import { controller } from './jobs';
import { Cases, deployment, release } from './manifests';

const members = [
  { name: 'web', namespace: 'shop' },
  { name: 'api', namespace: 'pay' },
];
const member = (index: number, metadata = {}) => ({
  ...release(),
  metadata: { ...members[index], ...metadata },
  spec: { ...release().spec, group: { name: 'checkout', revision: 'a', members } },
});
const BOTH = [member(0), member(1)];
const ofClass = { labels: { 'cdk8s-mesh.dev/controller': 'blue' } };
const wave = (number: number) => ({ annotations: { 'argocd.argoproj.io/sync-wave': `${number}` } });
const deployedIn = (number: number) => ({ ...deployment(), metadata: { ...members[0], ...wave(number) } });

export const GROUPS: Cases = {
  'split-group': {
    faulty: [
      [member(0), member(1, ofClass)],
      [...BOTH, controller({ namespaces: ['shop'] })],
      [...BOTH, controller({ namespaces: ['shop'] }), controller({ namespaces: ['pay'] })],
    ],
    sound: [
      BOTH,
      [member(1, ofClass)],
      [member(0, ofClass), member(1, ofClass), controller({ namespaces: ['shop'] })],
      [...BOTH, controller({})],
      [...BOTH, controller({ namespaces: ['shop', 'pay'] })],
      [...BOTH, controller({ namespaces: ['other'] })],
    ],
  },
  'group-across-waves': {
    faulty: [
      [member(0), member(1, wave(1))],
      [member(0), member(1, wave(-1))],
      [...BOTH, deployedIn(1)],
    ],
    sound: [BOTH, [member(0, wave(2)), member(1, wave(2)), deployedIn(2)], [...BOTH, deployedIn(-1)]],
  },
};
