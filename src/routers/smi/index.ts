// SMI's TrafficSplit, as Linkerd reads it.
import type { Router } from '../router';
import { pairWeights } from '../common/argo-cd-paths';
import { stableName } from '../traffic/names';
import { ROUTE_GROUP, TRAFFIC_SPLIT } from './kinds';
import { api } from './parse';
import { renderer } from './render';
import { RULES } from './rules';
import { summarize } from './summary';
import { tracer } from './trace';

export const router: Router = {
  ...api,
  name: 'SMI',
  renderer,
  writtenKinds: [TRAFFIC_SPLIT, ROUTE_GROUP],
  otherKinds: [],
  steppedFields: [`.spec.backends | ${pairWeights('.service')}`],
  rules: RULES,
  tracer,
  summarize,
  stableServiceName: stableName,
};
