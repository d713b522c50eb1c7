// What `CanaryService` and `CanaryWorker` share: the user's Deployment, and the options of its releases.
import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { Output } from '../../compiler';
import { pinConfigMaps } from '../../compiler/config-maps';
import { DeploymentManifest, ReleaseIntent } from '../../compiler/intent';
import { RELEASE } from '../../compiler/kubernetes';
import { Finding } from '../../core/findings';
import { Alert } from '../alert';
import { Check } from '../check';
import { seconds } from '../durations';
import { Hook } from '../hook';
import { MeshDefaults } from '../mesh-defaults';
import { ReleaseOptions } from '../release-options';
import { Strategy } from '../strategy';
import { ClusterObjects } from './cluster-objects';
import { GeneratedObjects } from './generated-object';
import { guardrailsSpec } from './guardrails';
import { Synthesis } from './synthesis';
import { UserObject } from './user-object';

export class ReleasedDeployment {
  private readonly addedChecks: Check[] = [];
  private readonly addedHooks: Hook[] = [];
  private readonly addedAlerts: Alert[] = [];

  constructor(
    private readonly owner: Construct,
    private readonly deployment: UserObject,
    private readonly options: ReleaseOptions,
  ) {}

  declareRelease(objects: GeneratedObjects, name: string): ApiObject {
    const release = objects.declare({ ...RELEASE, name });
    // The release's new generation must not be judged against the old template. Across charts, a dependency would
    // rename every file.
    if (release.chart === this.deployment.object.chart) release.addDependency(this.deployment.object);
    return release;
  }

  addCheck(check: Check): void {
    this.addedChecks.push(check);
    Synthesis.invalidate(this.owner);
  }

  addHook(hook: Hook): void {
    this.addedHooks.push(hook);
    Synthesis.invalidate(this.owner);
  }

  addAlert(alert: Alert): void {
    this.addedAlerts.push(alert);
    Synthesis.invalidate(this.owner);
  }

  /** The Deployment as the compiler is to read it. */
  manifest(objects: ClusterObjects): DeploymentManifest {
    const deployment = this.deployment.read<DeploymentManifest>();
    const { releases = true, releaseConfigMaps } = MeshDefaults._of(this.owner);
    if (!releases || !(this.options.releaseConfigMaps ?? releaseConfigMaps)) return deployment;
    return pinConfigMaps(deployment, (name) => objects.findConfigMap(deployment.metadata?.namespace, name));
  }

  /** `usualStrategy` applies where neither the construct nor `MeshDefaults` has one. */
  intent(usualStrategy: Strategy): ReleaseIntent {
    const { options } = this;
    const defaults = MeshDefaults._of(this.owner);
    const setting = <K extends keyof ReleaseOptions>(key: K): ReleaseOptions[K] => options[key] ?? defaults[key];
    const ownChecks = [...(options.checks ?? []), ...this.addedChecks];
    const inheritedChecks = options.checks ? [] : (defaults.checks ?? Check.defaults());
    return {
      enabled: defaults.releases ?? true,
      stated: { strategy: Boolean(options.strategy), keepRejectedPod: Boolean(options.keepRejectedPod) },
      strategy: (setting('strategy') ?? usualStrategy)._intent,
      checks: Check._specsOf([...inheritedChecks, ...ownChecks]),
      ownChecks: options.checks || ownChecks.length > 0 ? Check._specsOf(ownChecks) : undefined,
      guardrails: guardrailsSpec(setting('releaseWindows'), setting('freezes'), setting('holdQueries')),
      hooks: concat(setting('hooks'), this.addedHooks)?.map((hook) => hook._spec),
      alerts: concat(setting('alerts'), this.addedAlerts)?.map((alert) => alert._spec),
      metricsSource: setting('metricsSource'),
      minRequests: setting('minRequests'),
      evidenceDeadlineSeconds: seconds(setting('evidenceDeadline')),
      onEvidenceDeadline: setting('onEvidenceDeadline'),
      progressDeadlineSeconds: seconds(setting('progressDeadline')),
      settleSeconds: seconds(setting('settleDelay')),
      withinMaxSurge: setting('withinMaxSurge'),
      rollbackWindow: setting('rollbackWindow'),
      keepRejectedPodSeconds: seconds(setting('keepRejectedPod')),
      skipAnalysis: setting('skipAnalysis'),
      suspend: setting('suspend'),
      admissionPolicy: setting('admissionPolicy'),
      controllerClass: setting('controllerClass'),
    };
  }

  /** Amends the Deployment, and has `emitObjects` write the construct's own objects and report unused patches. */
  emit(output: Output, emitObjects: () => Finding[]): Finding[] {
    this.deployment.replace(output.deployment);
    const unusedPatches = emitObjects();
    // With releases off, patches to a release's objects are expected to lie idle.
    return MeshDefaults._of(this.owner).releases === false ? [] : unusedPatches;
  }
}

/** A list that is unset, and to which nothing was added, stays out of the manifest. */
function concat<T>(given: readonly T[] | undefined, added: readonly T[]): readonly T[] | undefined {
  return added.length > 0 ? [...(given ?? []), ...added] : given;
}
