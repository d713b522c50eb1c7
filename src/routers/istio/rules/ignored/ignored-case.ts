import type { Rule } from '../../../common/rule';
import { httpMatches } from '../../virtual-services';

export const ignoredCase: Rule = {
  id: 'ignored-case',
  severity: 'error',
  check: (manifests) =>
    httpMatches(manifests)
      .filter(({ at, ignoreUriCase }) => ignoreUriCase && at.at('uri', 'regex').text?.startsWith('(?i)') === false)
      .map(({ at }) => ({
        at: at.at('ignoreUriCase'),
        message: 'ignoreUriCase has no effect on a regex',
        fix: 'start the regex with (?i) instead',
      })),
};
