import { Rule } from '../../../common/rule';
import { requiredNumber, wholeNumber } from '../../../common/value-checks';
import { allDestinations, allRules } from '../../virtual-services';
import { dnsLabel, INT32, percentValue } from './syntax';

export const invalidDestination: Rule = {
  id: 'invalid-destination',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const { at, subset } of allDestinations(manifests)) {
      if (!at.present) yield { at, message: 'the destination is missing', fix: 'name a host to send the traffic to' };
      if (subset) yield* dnsLabel(at.at('subset'), 'a subset');
      for (const port of at.pick('port')) yield* requiredNumber(port.at('number'), 1, 65535);
    }
    for (const { at, backends } of allRules(manifests)) {
      const weights = backends.map(({ item }) => item.at('weight'));
      for (const weight of weights) yield* wholeNumber(weight, 0, INT32);
      if (weights.length > 1 && !weights.some(({ filled }) => filled)) {
        yield { at: at.at('route'), message: 'every destination has weight 0', fix: 'give at least one a weight' };
      }
      for (const percent of at.pick('mirrorPercent')) yield* wholeNumber(percent, 0, 100);
      for (const percentage of at.pick('mirrorPercentage')) yield* percentValue(percentage);
      for (const mirror of at.at('mirrors').items) yield* percentValue(mirror.at('percentage'));
    }
  },
};
