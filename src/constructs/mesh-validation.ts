import { checkManifests } from '../rules';
import { annotatedCluster } from '../rules/clusters';
import { describeField } from '../core/findings';
import { Manifest, Source } from '../core/manifests';

/** What the cdk8s command line hands to a plugin. Its own types are in no jsii package. */
interface ValidationContext {
  readonly manifests: readonly string[];
  parseManifest(path: string): (Partial<Manifest> | null)[];
  readonly report: { addViolation(violation: object): void; submit(status: 'success' | 'failure'): void };
}

/**
 * The rules of `cdk8s-mesh check`, as a validation plugin. Name this class under `validations` in `cdk8s.yaml`.
 *
 * An error fails the synth, and a warning is only reported.
 */
export class MeshValidation {
  /**
   * Checks all manifests of an app together, cluster by cluster. `cdk8s synth` calls this.
   *
   * @param context The `ValidationContext` of the cdk8s command line.
   */
  public validate(context: unknown): void {
    const validation = context as ValidationContext;
    const sources = validation.manifests.flatMap((path) =>
      validation.parseManifest(path).flatMap((manifest): Source[] => {
        const { apiVersion, kind } = manifest ?? {};
        if (!manifest || !apiVersion || !kind) return [];
        const read = () => ({ ...manifest, apiVersion, kind });
        return [{ place: path, apiVersion, kind, cluster: annotatedCluster(manifest), read }];
      }),
    );
    const findings = checkManifests(sources, { thorough: true }).filter(({ acknowledged }) => !acknowledged);
    for (const { id, severity, place, object = '', field = [], message, fix } of findings) {
      const [kind, ...name] = object.split('/');
      validation.report.addViolation({
        ruleName: `${id} (${severity})`,
        recommendation: message,
        fix,
        violatingResources: [
          { resourceName: name.join('/'), manifestPath: place, locations: [`${kind} ${describeField(field)}`] },
        ],
      });
    }
    validation.report.submit(findings.some(({ severity }) => severity === 'error') ? 'failure' : 'success');
  }
}
