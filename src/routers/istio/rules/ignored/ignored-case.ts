import { Rule } from '../../../../rules/rule';
import { httpMatches } from '../../../../rules/views/routes';

export const ignoredCase: Rule = {
  id: 'ignored-case',
  severity: 'error',
  check: (manifests) =>
    httpMatches(manifests)
      .filter(
        (match) => match.at('ignoreUriCase').filled && match.at('uri', 'regex').text?.startsWith('(?i)') === false,
      )
      .map((match) => ({
        at: match.at('ignoreUriCase'),
        message: 'ignoreUriCase has no effect on a regex',
        fix: 'start the regex with (?i) instead',
      })),
};
