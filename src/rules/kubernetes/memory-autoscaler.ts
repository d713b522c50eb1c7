import { AUTOSCALER, SCALED_OBJECT } from '../../core/kinds';
import { Entry, Field, Kind } from '../../core/manifests';
import { isReleased, releaseTargets } from '../../routers/common/releases';
import { Rule } from '../../routers/common/rule';

export const memoryAutoscaler: Rule = {
  id: 'memory-autoscaler',
  severity: 'error',
  check(manifests) {
    if (releaseTargets(manifests).length === 0) return [];
    const scalers = (kind: Kind) =>
      manifests.all(kind).filter(({ spec }) => isReleased(spec.at('scaleTargetRef'), manifests));
    const targets = [...scalers(AUTOSCALER).flatMap(memoryMetrics), ...scalers(SCALED_OBJECT).flatMap(memoryTriggers)];
    return targets.map((at) => ({
      at,
      message:
        'the autoscaler counts canary pods, whose memory does not fall with their share of the traffic, ' +
        'so a release can drive it to its maximum',
      fix: 'scale on CPU, on requests or on the length of a queue',
    }));
  },
};

function memoryMetrics({ spec }: Entry): Field[] {
  return spec
    .at('metrics')
    .items.flatMap((metric) => metric.pick('resource', 'containerResource'))
    .filter((at) => at.at('name').value === 'memory');
}

/** KEDA makes an autoscaler with a memory target from each. */
function memoryTriggers({ spec }: Entry): Field[] {
  return spec.at('triggers').items.filter((trigger) => trigger.at('type').value === 'memory');
}
