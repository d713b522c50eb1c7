import { Construct, IConstruct } from 'constructs';
import { Caller, Labels } from '../routers/traffic/model';
import { apiObjectsIn } from './synthesis/tree';
import { UserObject } from './synthesis/user-object';

/** Options for `Source.withLabels`. */
export interface SourceLabelsOptions {
  /**
   * The namespace of the callers.
   *
   * @default - any namespace
   */
  readonly namespace?: string;
}

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob', 'Pod'];

/**
 * Callers, as the mesh sees them: by the pod that their proxy runs in. Behind a gateway, the caller is the gateway.
 *
 * A caller's own proxy applies the match, so it chooses a route and grants no access.
 */
export class Source {
  /**
   * Every caller in a namespace.
   *
   * @param namespace The namespace.
   */
  public static inNamespace(namespace: string): Source {
    return new Source(() => ({ namespace }));
  }

  /**
   * Callers whose pods have all of these labels.
   *
   * @param labels The labels.
   * @param options Their namespace.
   */
  public static withLabels(labels: Record<string, string>, options: SourceLabelsOptions = {}): Source {
    return new Source(() => ({ namespace: options.namespace, labels }));
  }

  /**
   * The pods of a workload.
   *
   * @param workload A construct that holds exactly one Deployment, StatefulSet, DaemonSet, Job, CronJob or Pod.
   */
  public static workload(workload: IConstruct): Source {
    const held = Construct.isConstruct(workload) ? apiObjectsIn(workload) : [];
    const objects = held.filter(({ kind }) => WORKLOADS.includes(kind));
    if (objects.length !== 1) {
      throw new Error(
        `[${workload?.node?.path}] invalid-source: it holds ${objects.length} workloads; ` +
          `pass a construct that holds exactly one`,
      );
    }
    return new Source(() => podsOf(UserObject.readNow(objects[0])));
  }

  /**
   * It is read at synth, so that labels added later count.
   *
   * @internal
   */
  public readonly _caller: () => Caller;

  private constructor(caller: () => Caller) {
    this._caller = caller;
  }
}

interface WorkloadPart {
  readonly metadata?: { readonly namespace?: string; readonly labels?: Labels };
  readonly spec?: {
    readonly selector?: { readonly matchLabels?: Labels };
    readonly template?: WorkloadPart;
    readonly jobTemplate?: WorkloadPart;
  };
}

function podsOf(manifest: WorkloadPart & { apiVersion: string; kind: string }): Caller {
  const { spec } = manifest.spec?.jobTemplate ?? manifest;
  const podLabels = (spec?.template ?? manifest).metadata?.labels ?? {};
  // The selector is the part of the labels that stays the same from one revision to the next.
  return { namespace: manifest.metadata?.namespace, labels: spec?.selector?.matchLabels ?? podLabels, podLabels };
}
