import { ACCEPTED, UNTIDY } from './accepted';
import { OTHER_APIS, REFUSED_BY_CRDS, SHARED } from './gateway-api';
import { GROUPS } from './groups';
import { JOBS } from './jobs';
import { LANES } from './lanes';
import { REJECTED } from './rejected';
import { WORKLOADS } from './workloads';

export const CASES = {
  ...GROUPS,
  ...JOBS,
  ...LANES,
  ...REJECTED,
  ...ACCEPTED,
  ...WORKLOADS,
  ...UNTIDY,
  ...REFUSED_BY_CRDS,
  ...OTHER_APIS,
};
export const ALL = [...Object.entries(CASES), ...Object.entries(SHARED)];
