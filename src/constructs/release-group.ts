import { ApiObject } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { GroupIntent } from '../compiler/intent';
import { quote } from '../core/findings';
import { KIND } from '../release/api/names';
import { ICanaryWorkload } from './canary-workload';
import { clusterOf } from './synthesis/clusters';
import { asGenerated } from './synthesis/generated-object';
import { Synthesis } from './synthesis/synthesis';
import { refuse } from './synthesis/tree';

/** Properties for `ReleaseGroup`. */
export interface ReleaseGroupProps {
  /**
   * The members: services and workers of this app, in any namespaces that one controller watches.
   *
   * @default - only those that `addService` adds
   */
  readonly services?: ICanaryWorkload[];

  /**
   * The name by which the statuses and the command line know the group.
   *
   * @default - the construct's id, in lower case and with hyphens between its words
   */
  readonly groupName?: string;

  /**
   * Whether the members go one after another, as they are listed. Each starts when the one before it has been promoted,
   * and a failure stops the rest.
   *
   * @default false
   */
  readonly inOrder?: boolean;

  /**
   * Whether a member's canary pods call the other members' canaries, and its stable pods their stable revisions. It
   * needs Istio's sidecars, and members that go together. List callers before the members that they call.
   *
   * @default false
   */
  readonly lanes?: boolean;
}

/**
 * Services and workers that are released as one.
 *
 * Those that changed in one apply start together, take each step together, and are promoted only when all have passed.
 * The failure of one rolls all back. The group emits no object: it is written into its members' releases.
 */
export class ReleaseGroup extends Construct {
  /** The name by which the statuses and the command line know the group. */
  public readonly groupName: string;

  private readonly props: ReleaseGroupProps;
  private readonly members: IConstruct[] = [];

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The group's settings.
   */
  public constructor(scope: Construct, id: string, props: ReleaseGroupProps = {}) {
    super(scope, id);
    this.props = props;
    this.groupName = props.groupName ?? nameFrom(id);
    for (const service of props.services ?? []) this.addService(service);
    Synthesis.of(this).register(this, { intent: () => ({ groups: [this.intent()] }) });
  }

  /**
   * Adds a member, after those that the group has.
   *
   * @param service A `CanaryService` or a `CanaryWorker`.
   */
  public addService(service: ICanaryWorkload): void {
    // A construct of the user's may implement the interface by wrapping one of ours, so the release says whose it is.
    const release: ApiObject | undefined = service?.release;
    const member = release?.kind === KIND && asGenerated(release) ? release.node.scope : undefined;
    const what = quote(service?.node?.path ?? service);
    if (!member) {
      refuse(this, 'invalid-group', `${what} has no releases`, 'list only a CanaryService or a CanaryWorker');
    }
    if (member.node.root !== this.node.root) {
      refuse(this, 'invalid-group', `${what} belongs to another app`, 'define all members in the app of the group');
    }
    this.members.push(member);
    Synthesis.invalidate(this);
  }

  private intent(): GroupIntent {
    const { inOrder = false, lanes = false } = this.props;
    return {
      owner: this.node.path,
      cluster: clusterOf(this),
      name: this.groupName,
      members: this.members.map((member) => ({ owner: member.node.path, cluster: clusterOf(member) })),
      inOrder,
      lanes,
    };
  }
}

function nameFrom(id: string): string {
  const words = id.replace(/([a-z0-9])([A-Z])/g, '$1 $2').match(/[a-z0-9]+/gi);
  return words?.join('-').toLowerCase() ?? id;
}
