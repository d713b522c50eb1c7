// Health checks for Argo CD, which runs them as Lua 5.1 without the string library, with the live object in `obj`.
import { NO_DEADLINE } from '../../compiler/release';
import type { Phase } from '../../release/api/status';

const HEALTH: Record<Phase, 'Healthy' | 'Progressing' | 'Suspended' | 'Degraded'> = {
  Pending: 'Progressing',
  Stable: 'Healthy',
  Progressing: 'Progressing',
  Paused: 'Suspended',
  Promoting: 'Progressing',
  Promoted: 'Healthy',
  RollingBack: 'Progressing',
  RolledBack: 'Degraded',
  Stalled: 'Degraded',
};

export const RELEASE_HEALTH = `local health = {
${Object.entries(HEALTH)
  .map(([phase, health]) => `  ${phase} = "${health}",`)
  .join('\n')}
}
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation or status.phase == nil then
  return { status = "Progressing", message = "Waiting for the cdk8s-mesh controller." }
end
return { status = health[status.phase] or "Unknown", message = status.message }
`;

/**
 * A script replaces Argo's own check for the whole kind and cannot fall back on it, so this one repeats it for the
 * others.
 */
export const DEPLOYMENT_HEALTH = `local spec, status = obj.spec, obj.status or {}
local held = spec.paused and spec.progressDeadlineSeconds == ${NO_DEADLINE}
local wanted, updated, available = spec.replicas or 1, status.updatedReplicas or 0, status.availableReplicas or 0
local function waiting(what)
  return { status = "Progressing", message = "Waiting for " .. what .. "." }
end

if spec.paused and not held then
  return { status = "Suspended", message = "The Deployment is paused." }
end
if (status.observedGeneration or 0) < (obj.metadata.generation or 0) then
  return waiting("Kubernetes to see the change")
end
-- Which revision runs is for the CanaryRelease to report.
if not held then
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == "Progressing" and condition.reason == "ProgressDeadlineExceeded" then
      return { status = "Degraded", message = "The rollout has passed its progress deadline." }
    end
  end
  if updated < wanted then
    return waiting("new pods: " .. updated .. " of " .. wanted .. " exist")
  end
  if (status.replicas or 0) > updated then
    return waiting("old pods to end")
  end
  wanted = updated
end
if available < wanted then
  return waiting("pods: " .. available .. " of " .. wanted .. " are available")
end
return { status = "Healthy" }
`;
