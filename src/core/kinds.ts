// The kinds of Kubernetes, and of tools around it, that rules read. Each router names its own.

export const SERVICE = 'core/Service';
export const DEPLOYMENT = 'apps/Deployment';
export const VOLUME_CLAIM = 'core/PersistentVolumeClaim';
export const AUTOSCALER = 'autoscaling/HorizontalPodAutoscaler';
export const VERTICAL_AUTOSCALER = 'autoscaling.k8s.io/VerticalPodAutoscaler';
export const SCALED_OBJECT = 'keda.sh/ScaledObject';
export const DISRUPTION_BUDGET = 'policy/PodDisruptionBudget';
export const FLAGGER_CANARY = 'flagger.app/Canary';
export const ARGO_ROLLOUT = 'argoproj.io/Rollout';
export const KRUISE_ROLLOUT = 'rollouts.kruise.io/Rollout';
