import { ApiObject, App, Chart } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Compilation, compile, Output } from '../../compiler';
import { AppIntent } from '../../compiler/intent';
import { checkManifests, findingsIn } from '../../rules';
import { acknowledgement } from '../../rules/acknowledgement';
import { byCluster, CLUSTER_ANNOTATION, clusterNames, InCluster, mergeFindings } from '../../rules/clusters';
import { describeFinding, Finding } from '../../core/findings';
import { groupBy, Manifest, ManifestSet, Source } from '../../core/manifests';
import { hasAcknowledgements, withAcknowledgement } from './acknowledgements';
import { amendAttached } from './attached';
import { chartOf, checkFileNames, checkSharedOutput, clusterOf, suggestClusters } from './clusters';
import { GeneratedObject } from './generated-object';
import { UserObject } from './user-object';

/** A construct's side of a compilation. */
export interface Participant {
  intent(): Partial<AppIntent>;
  emit?(output: Output): Finding[];
}

interface Member extends InCluster {
  readonly construct: IConstruct;
  readonly participant: Participant;
}

type ObjectSource = Source & { readonly object: ApiObject };

/** One cluster's compilation, with what each construct asked of it. */
interface ClusterCompilation extends Compilation {
  readonly intents: readonly { readonly construct: IConstruct; readonly intent: Partial<AppIntent> }[];
}

/** What the user wrote for one cluster, indexed as it is asked for. */
interface Written {
  readonly sources: readonly ObjectSource[];
  readonly byKind: Map<string, UserObject[]>;
  configMaps?: Map<string, Manifest[]>;
}

/**
 * Runs the compiler and the rules for one app, once for each of its clusters.
 *
 * cdk8s has no hook before a synth but validation, which every kind of synth runs over the
 * whole tree, root first. So the root's validation compiles, and each construct's validation then hands over its own
 * errors.
 */
export class Synthesis {
  private static readonly instances = new WeakMap<IConstruct, Synthesis>();

  static of(scope: IConstruct): Synthesis {
    const { root } = scope.node;
    const instance = Synthesis.instances.get(root) ?? new Synthesis(root);
    Synthesis.instances.set(root, instance);
    return instance;
  }

  private readonly participants = new Map<IConstruct, Participant>();
  private readonly reporters = new WeakSet<IConstruct>();
  private readonly warned = new Set<string>();
  private errors = new Map<string, Finding[]>();
  private written?: Map<string | undefined, Written>;
  /** The cluster that is being compiled. A construct without a cluster takes part in each. */
  private compiling?: string;
  private compiled = false;
  /** Set while the whole app is being written. */
  private pass?: { validated: boolean };

  private constructor(private readonly root: IConstruct) {
    root.node.addValidation({ validate: () => this.validate() });
    // These validate the whole app again for each chart. Nothing changes in between, so one compilation serves them
    // all.
    const app = root as App;
    app.synth = this.asOnePass(app.synth.bind(app));
    app.synthYaml = this.asOnePass(app.synthYaml.bind(app));
  }

  join(construct: IConstruct, participant: Participant): void {
    this.participants.set(construct, participant);
    this.compiled = false;
  }

  /** For an object that is serialized outside any synth. */
  readonly ensureCompiled = (): void => {
    if (!this.compiled) this.run();
  };

  /**
   * The objects of a kind that the user wrote for the asker's cluster, in its charts and in those without a cluster.
   * The list is the same one throughout that cluster's compilation.
   */
  userObjects(asker: IConstruct, apiGroup: string, kind: string): readonly UserObject[] {
    const { sources, byKind } = this.writtenFor(asker);
    const key = `${apiGroup}/${kind}`;
    const found =
      byKind.get(key) ??
      sources
        .filter(({ object }) => object.apiGroup === apiGroup && object.kind === kind)
        .map(({ object }) => UserObject.of(object, this.ensureCompiled));
    byKind.set(key, found);
    return found;
  }

  /** One that the app synthesizes for the asker's cluster, as it stands in this compilation. */
  findConfigMap(asker: IConstruct, namespace: string | undefined, name: string): Manifest | undefined {
    const written = this.writtenFor(asker);
    written.configMaps ??= groupBy(
      written.sources
        .filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'ConfigMap')
        .map(({ read }) => read()),
      ({ metadata }) => `${metadata?.namespace}/${metadata?.name}`,
    );
    return written.configMaps.get(`${namespace}/${name}`)?.[0];
  }

  /** Brings every generated object up to date, and returns all findings. */
  run(): Finding[] {
    this.compiled = true;
    this.written = undefined;
    UserObject.forgetReads();
    const constructs = new Map(this.root.node.findAll().map((construct) => [construct.node.path, construct]));
    const at = (place: string) => constructs.get(place) ?? this.root;
    const members = [...constructs.values()].flatMap((construct): Member[] => {
      const participant = this.participants.get(construct);
      return participant ? [{ construct, participant, cluster: clusterOf(construct) }] : [];
    });
    const charts = [...constructs.values()].filter(Chart.isChart);
    const names = clusterNames(charts.map((chart) => ({ cluster: clusterOf(chart) })));
    const compilations = new Map(
      [...byCluster(members, names)].map(([cluster, present]) => [cluster, this.compileCluster(cluster, present)]),
    );
    const emitted = members.flatMap((member) => emit(member, compilations));
    for (const amendment of [...compilations.values()].flatMap(({ amendments }) => amendments)) {
      amendAttached(amendment, at(amendment.owner));
    }

    const sources = this.sources();
    const checked = mergeFindings(
      new Map(
        [...byCluster(sources, names)].map(([cluster, applied]) => [
          cluster,
          [...(compilations.get(cluster)?.findings ?? []), ...findingsIn(new ManifestSet(applied))],
        ]),
      ),
    );
    const overwritten = checkFileNames(
      this.root as App,
      sources.map(({ object }) => object),
    );
    const found = [...checked, ...emitted, ...overwritten].map((finding) =>
      withAcknowledgement(finding, at(finding.place)),
    );
    const all = suggestClusters(found, (place) => chartOf(at(place)), findingsByChart(compilations, sources));

    this.errors = groupBy(
      all.filter(({ severity, acknowledged }) => severity === 'error' && !acknowledged),
      ({ place }) => place,
    );
    for (const place of this.errors.keys()) this.reportAt(at(place));
    for (const { object, cluster } of sources) {
      if (cluster) UserObject.of(object, this.ensureCompiled).annotate(CLUSTER_ANNOTATION, cluster);
    }
    if ([...constructs.values()].some(hasAcknowledgements)) this.recordAcknowledgements(constructs);
    return all;
  }

  private compileCluster(cluster: string | undefined, members: readonly Member[]): ClusterCompilation {
    this.compiling = cluster;
    const intents = members.map(({ construct, participant }) => ({ construct, intent: participant.intent() }));
    this.compiling = undefined;
    return { intents, ...compileTogether(intents) };
  }

  private writtenFor(asker: IConstruct): Written {
    const cluster = clusterOf(asker) ?? this.compiling;
    if (!this.written) {
      const all = this.sources().filter(({ object }) => !GeneratedObject.is(object));
      const shared = all.filter((source) => source.cluster === undefined);
      this.written = new Map(
        [[undefined, shared] as const, ...byCluster(all)].map(([name, sources]) => [
          name,
          { sources, byKind: new Map() },
        ]),
      );
    }
    return this.written.get(cluster) ?? (this.written.get(undefined) as Written);
  }

  /**
   * Writes the reasons into the manifests that need them, where `cdk8s-mesh check` and the validation plugin find them.
   */
  private recordAcknowledgements(constructs: ReadonlyMap<string, IConstruct>): void {
    const sources = this.sources();
    const byPlace = groupBy(sources, ({ place }) => place);
    for (const finding of checkManifests(sources, { thorough: true }).filter(({ acknowledged }) => !acknowledged)) {
      const { id, place, object, acknowledged } = withAcknowledgement(
        finding,
        constructs.get(finding.place) ?? this.root,
      );
      if (!acknowledged) continue;
      for (const source of byPlace
        .get(place)
        ?.filter(({ kind, read }) => `${kind}/${read().metadata?.name}` === object) ?? []) {
        UserObject.of(source.object, this.ensureCompiled).annotate(acknowledgement(id), acknowledged);
      }
    }
  }

  private validate(): string[] {
    if (this.pass?.validated) return [];
    if (this.pass) this.pass.validated = true;
    for (const finding of this.run().filter(({ severity, acknowledged }) => severity === 'warning' && !acknowledged)) {
      const line = `Warning: [${finding.place}] ${describeFinding(finding)}`;
      // `cdk8s synth` shows console.warn and swallows console.log.
      if (!this.warned.has(line)) console.warn(line);
      this.warned.add(line);
    }
    return [];
  }

  private sources(): ObjectSource[] {
    return this.root.node
      .findAll()
      .filter((construct): construct is ApiObject => ApiObject.isApiObject(construct))
      .map((object) => {
        const { scope = object } = object.node;
        const { apiVersion, kind } = object;
        const read = () => (GeneratedObject.is(object) ? object.peek() : UserObject.peek(object));
        const original = GeneratedObject.is(object) ? object.original : undefined;
        const place = (original ?? (this.participants.has(scope) ? scope : object)).node.path;
        return { place, apiVersion, kind, cluster: clusterOf(object.chart), read, object };
      });
  }

  private reportAt(construct: IConstruct): void {
    if (this.reporters.has(construct)) return;
    this.reporters.add(construct);
    construct.node.addValidation({ validate: () => this.errors.get(construct.node.path)?.map(describeFinding) ?? [] });
  }

  private asOnePass<T>(synth: () => T): () => T {
    return () => {
      this.pass = { validated: false };
      try {
        return synth();
      } finally {
        this.pass = undefined;
      }
    };
  }
}

function compileTogether(parts: ClusterCompilation['intents']): Compilation {
  const intents = parts.map(({ intent }) => intent);
  return compile({
    services: intents.flatMap(({ services = [] }) => services),
    policies: intents.flatMap(({ policies = [] }) => policies),
    routes: intents.flatMap(({ routes = [] }) => routes),
    adoptions: intents.flatMap(({ adoptions = [] }) => adoptions),
  });
}

function emit(member: Member, compilations: ReadonlyMap<string | undefined, Compilation>): Finding[] {
  const { path } = member.construct.node;
  const outputs = (member.cluster === undefined ? [...compilations.keys()] : [member.cluster]).map((cluster) => ({
    cluster,
    output: compilations.get(cluster)?.outputs.get(path),
  }));
  const [{ output = { manifests: [] } }] = outputs;
  return [...checkSharedOutput(path, outputs), ...(member.participant.emit?.(output) ?? [])];
}

/** What a chart's findings would be if it were the whole app. Nothing is worked out until a collision asks. */
function findingsByChart(
  compilations: ReadonlyMap<string | undefined, ClusterCompilation>,
  sources: readonly ObjectSource[],
): (chart: Chart) => Finding[] {
  let intents: Map<string, ClusterCompilation['intents']> | undefined;
  let objects: Map<string, ObjectSource[]> | undefined;
  return ({ node: { path } }) => {
    // A construct without a cluster is in every compilation, and must count once.
    intents ??= groupBy(
      new Map(
        [...compilations.values()].flatMap((each) => each.intents).map((part) => [part.construct, part]),
      ).values(),
      ({ construct }) => chartOf(construct)?.node.path ?? '',
    );
    objects ??= groupBy(sources, ({ object }) => object.chart.node.path);
    return [...compileTogether(intents.get(path) ?? []).findings, ...checkManifests(objects.get(path) ?? [])];
  };
}
