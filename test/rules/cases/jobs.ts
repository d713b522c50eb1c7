// Releases whose checks and gates run Jobs.
import { Cases, release } from './manifests';

const { metadata } = release();
const testing = (more: object) => ({ ...release(), spec: { ...release().spec, ...more } });
const CHECKED = testing({ checks: [{ name: 'load', job: { cronJob: 'test' } }] });
const GATED = testing({ hooks: [{ name: 'smoke', type: 'pre-rollout', job: { cronJob: 'test' } }] });

const cronJob = (label: string | undefined, suspend: boolean | undefined, name = 'test') => ({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { ...metadata, name, labels: { 'cdk8s-mesh.dev/job-template': label } },
  spec: { suspend },
});

export function controller(settings: object) {
  const env = [{ name: 'CDK8S_MESH_SETTINGS', value: JSON.stringify({ namespaces: [], ...settings }) }];
  const spec = { template: { spec: { containers: [{ env }] } } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'mesh', namespace: 'system' }, spec };
}

export const JOBS: Cases = {
  'jobs-not-allowed': {
    faulty: [
      [CHECKED, controller({})],
      [GATED, controller({})],
    ],
    sound: [
      [CHECKED],
      [release(), controller({})],
      [CHECKED, controller({ runJobs: true })],
      [CHECKED, controller({ controllerClass: 'other' })],
      [CHECKED, controller({ namespaces: ['other'] })],
    ],
  },
  'unusable-job-template': {
    faulty: [
      [CHECKED, cronJob(undefined, true)],
      [CHECKED, cronJob('false', true)],
      [GATED, cronJob('true', undefined)],
    ],
    sound: [[CHECKED], [GATED, cronJob('true', true), cronJob(undefined, false, 'backup')]],
  },
};
