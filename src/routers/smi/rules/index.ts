import { invalidRegex } from './invalid-regex';
import { missingPort } from './missing-port';
import { opaqueToLinkerd } from './opaque-to-linkerd';
import { rootAsBackend } from './root-as-backend';

export const RULES = [invalidRegex, missingPort, opaqueToLinkerd, rootAsBackend];
