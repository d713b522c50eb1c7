// Groups with lanes.
import { LANES_ANNOTATION } from '../../../src/release/api/names';
import { Cases, deployment, release, route, stepped, to } from './manifests';

function member(lanes: boolean) {
  const group = { lanes, members: [{ name: 'web' }, { name: 'front', namespace: 'edge' }] };
  return { ...release(), spec: { ...release().spec, group } };
}

const paired = (spec = {}) => stepped(route({ http: [{ route: [to('web'), to('web-canary')] }], ...spec }));
const annotations = { [LANES_ANNOTATION]: JSON.stringify([{ name: 'front', labels: { app: 'front' } }]) };
const twin = deployment({}, 'twin', { app: 'web', role: 'twin' });

export const LANES: Cases = {
  'ambiguous-lane': {
    faulty: [[member(true), deployment(), twin]],
    sound: [
      [member(true), deployment(), deployment({}, 'other', { app: 'other' })],
      [member(true), deployment(), { ...twin, metadata: { name: 'twin', namespace: 'other' } }],
      [member(false), deployment(), twin],
    ],
  },
  'lane-bypass': {
    faulty: [paired(), paired({ exportTo: ['edge'] })].map((manifest) => [member(true), manifest]),
    sound: [
      [member(false), paired()],
      [member(true), paired({ gateways: ['ingress/public'] })],
      [member(true), paired({ exportTo: ['batch'] })],
      [member(true), { ...paired(), metadata: { ...paired().metadata, annotations } }],
    ],
  },
};
