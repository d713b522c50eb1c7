import { quote } from '../../../../core/findings';
import { Rule } from '../../../common/rule';
import { exclusive, needsOneOf, wholeNumber } from '../../../common/value-checks';
import { httpRuleFields } from '../../virtual-services';
import { percentValue } from './syntax';

const GRPC_STATUSES = [
  'OK',
  'CANCELLED',
  'UNKNOWN',
  'INVALID_ARGUMENT',
  'DEADLINE_EXCEEDED',
  'NOT_FOUND',
  'ALREADY_EXISTS',
  'PERMISSION_DENIED',
  'RESOURCE_EXHAUSTED',
  'FAILED_PRECONDITION',
  'ABORTED',
  'OUT_OF_RANGE',
  'UNIMPLEMENTED',
  'INTERNAL',
  'UNAVAILABLE',
  'DATA_LOSS',
  'UNAUTHENTICATED',
];

export const invalidFault: Rule = {
  id: 'invalid-fault',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const fault of httpRuleFields(manifests).flatMap((rule) => rule.pick('fault'))) {
      const abort = fault.at('abort');
      yield* needsOneOf(fault, 'abort', 'delay');
      yield* exclusive(abort, 'httpStatus', 'grpcStatus');
      yield* wholeNumber(abort.at('httpStatus'), 200, 600);
      for (const part of fault.pick('abort', 'delay')) {
        yield* percentValue(part.at('percentage'), 0.0001);
        for (const at of part.pick('http2Error', 'exponentialDelay')) {
          yield { at, message: `Istio does not implement ${at.key}`, fix: 'use a status or a fixed delay' };
        }
      }
      for (const at of abort.pick('grpcStatus').filter(({ text = '' }) => !GRPC_STATUSES.includes(text))) {
        yield { at, message: `${quote(at.value)} is no gRPC status`, fix: `use one of ${GRPC_STATUSES.join(', ')}` };
      }
    }
  },
};
