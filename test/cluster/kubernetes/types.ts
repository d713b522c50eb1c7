export type {
  CoreV1Event, KubernetesObject, V1ConfigMap, V1Container, V1ContainerState, V1ContainerStatus, V1Deployment,
  V1DownwardAPIVolumeFile, V1EndpointSlice, V1KeyToPath, V1Pod, V1Probe, V1ReplicaSet, V1Service, V1Volume,
  V1VolumeProjection,
} from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
