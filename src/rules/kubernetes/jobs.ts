// A release whose checks or gates could not run their Jobs, as far as the same manifests show.
import { quote } from '../../core/findings';
import { Field, ManifestSet } from '../../core/manifests';
import { JOB_TEMPLATE_LABEL } from '../../release/api/names';
import { RELEASE } from '../../routers/common/releases';
import { Rule } from '../../routers/common/rule';
import { actsOn, controllersIn } from './controllers';

export const jobsNotAllowed: Rule = {
  id: 'jobs-not-allowed',
  severity: 'error',
  check: (manifests) =>
    cronJobNames(manifests)
      .filter(({ entry }) => {
        const controllers = controllersIn(manifests).filter((settings) => actsOn(settings, entry));
        return controllers.length > 0 && !controllers.some(({ runJobs }) => runJobs);
      })
      .map((at) => ({
        at,
        message: `no release could start, because its controller may not run a Job of CronJob ${quote(at.value)}`,
        fix: 'set runJobs on the CanaryController',
      })),
};

export const unusableJobTemplate: Rule = {
  id: 'unusable-job-template',
  severity: 'error',
  *check(manifests) {
    const named = cronJobNames(manifests).flatMap(
      ({ entry, asText }) => manifests.find('batch/CronJob', entry.namespace, asText) ?? [],
    );
    for (const { root, spec, name } of new Set(named)) {
      const label = root.at('metadata', 'labels', JOB_TEMPLATE_LABEL);
      if (label.text !== 'true') {
        const message = `a check or a gate names CronJob ${quote(name)}, which does not let releases run it`;
        yield { at: label, message, fix: `if it is a test, give it the label ${JOB_TEMPLATE_LABEL}: "true"` };
      }
      if (spec.at('suspend').value !== true) {
        const message = `CronJob ${quote(name)} would also run on its schedule, with no canary to test`;
        yield { at: spec.at('suspend'), message, fix: 'set suspend to true' };
      }
    }
  },
};

function cronJobNames(manifests: ManifestSet): Field[] {
  return manifests
    .all(RELEASE)
    .flatMap(({ spec }) => [...spec.at('checks').items, ...spec.at('hooks').items])
    .map((test) => test.at('job', 'cronJob'))
    .filter(({ present }) => present);
}
