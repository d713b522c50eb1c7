import { Rule } from '../../../common/rule';
import { exclusive, needsOneOf } from '../../../common/value-checks';
import { trafficPolicies } from '../../destination-rules';

export const invalidTls: Rule = {
  id: 'invalid-tls',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const tls of trafficPolicies(manifests).flatMap((policy) => policy.pick('tls'))) {
      const mode = tls.at('mode').value;
      if (mode !== 'SIMPLE' && mode !== 'MUTUAL') continue;
      for (const key of ['caCertificates', 'subjectAltNames']) yield* exclusive(tls, 'insecureSkipVerify', key);
      for (const key of ['clientCertificate', 'privateKey', 'caCertificates', 'caCrl']) {
        yield* exclusive(tls, 'credentialName', key);
      }
      if (mode === 'SIMPLE') yield* exclusive(tls, 'insecureSkipVerify', 'credentialName');
      else yield* ['clientCertificate', 'privateKey'].flatMap((key) => needsOneOf(tls, key, 'credentialName'));
    }
  },
};
