import { ROLE_HEADER } from '../../release/api/names';
import { Role, ROLES } from '../../release/observed';
import { Field } from '../../core/manifests';
import { filtersOf } from './api-routes';

/** The role that a weighted destination of Istio's, or a backend of Gateway API's, gives the pair that it ends. */
export function roleOf(share: Field): Role | undefined {
  const listed = filtersOf(share, 'requestHeaderModifier')
    .flatMap((filter) => filter.at('set').items)
    .find((header) => header.at('name').text === ROLE_HEADER);
  const { text } = listed?.at('value') ?? share.at('headers', 'request', 'set', ROLE_HEADER);
  return ROLES.find((role) => role === text);
}
