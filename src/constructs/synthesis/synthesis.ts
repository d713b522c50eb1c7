// Runs the compiler and the rules for an app, once for each of its clusters, and hands the results to its constructs.
//
// cdk8s has no hook before a synth but validation, which every kind of synth runs over the whole tree, root first. So
// the root's validation compiles, and each construct's validation then returns its own errors.
import { ApiObject, App, Chart } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Compilation, compile, Output } from '../../compiler';
import { Amendment } from '../../compiler/attachments';
import { AppIntent } from '../../compiler/intent';
import { describeFinding, Finding } from '../../core/findings';
import { groupBy, ManifestSet, Source } from '../../core/manifests';
import { checkManifests, findingsIn } from '../../rules';
import { acknowledgement } from '../../routers/common/rule';
import { byCluster, CLUSTER_ANNOTATION, clusterNames, InCluster, mergeFindings } from '../../rules/clusters';
import { hasAcknowledgements, withAcknowledgement } from './acknowledgements';
import { ClusterObjects } from './cluster-objects';
import { checkFileNames, checkSharedOutput, clusterOf, suggestClusters } from './clusters';
import { asGenerated } from './generated-object';
import { checkGroupTemplates, supportHelm } from './helm-chart';
import { apiObjectsIn, chartOf, mixin } from './tree';
import { UserObject } from './user-object';

/** How a construct takes part in a compilation. */
export interface Participant {
  /** What it asks of the compiler. A construct without a cluster is asked once for each cluster of the app. */
  intent(objects: ClusterObjects): Partial<AppIntent>;
  /** Turns its part of the compiler's output into objects. */
  emit?(output: Output): Finding[];
}

interface Member extends InCluster {
  readonly construct: IConstruct;
  readonly participant: Participant;
}

type ObjectSource = Source & { readonly object: ApiObject };
type ConstructAt = (path: string) => IConstruct;

interface ConstructIntent {
  readonly construct: IConstruct;
  readonly intent: Partial<AppIntent>;
}

/** By cluster. An app that names no cluster has one entry, without a name. */
type Compilations = ReadonlyMap<string | undefined, Compilation & { readonly intents: readonly ConstructIntent[] }>;

const instances = new WeakMap<IConstruct, Synthesis>();

/** These methods validate the whole app again for each chart. Nothing changes in between, so it is compiled once. */
const compileOncePerSynth = mixin<App>(
  (Base) =>
    class extends Base {
      override synth(): void {
        Synthesis.of(this).whileWriting(() => super.synth());
      }

      override synthYaml(): string {
        return Synthesis.of(this).whileWriting(() => super.synthYaml());
      }
    },
);

export class Synthesis {
  static of(scope: IConstruct): Synthesis {
    const { root } = scope.node;
    const instance = instances.get(root) ?? new Synthesis(root as App);
    instances.set(root, instance);
    return instance;
  }

  /** Notes that a construct has changed, so that an object that is read outside any synth shows the change. */
  static invalidate(construct: IConstruct): void {
    const instance = instances.get(construct.node.root);
    if (instance) instance.compiled = false;
  }

  private readonly participants = new Map<IConstruct, Participant>();
  private readonly userObjects = new Map<ApiObject, UserObject>();
  /** The constructs that have a validation for their errors. */
  private readonly validated = new WeakSet<IConstruct>();
  private readonly printedWarnings = new Set<string>();
  /** By construct path. */
  private errors = new Map<string, Finding[]>();
  private compiled = false;
  /** Set while the whole app is being written. */
  private writing?: { compiled: boolean };

  private constructor(private readonly app: App) {
    app.node.addValidation({ validate: () => this.validate() });
    compileOncePerSynth(app);
    supportHelm(app);
  }

  register(construct: IConstruct, participant: Participant): void {
    supportHelm(construct);
    this.participants.set(construct, participant);
    this.compiled = false;
  }

  /** For an object that is read outside any synth. */
  readonly ensureCompiled = (): void => {
    if (!this.compiled) this.run();
  };

  userObject(object: ApiObject): UserObject {
    const known = this.userObjects.get(object) ?? new UserObject(object, this.ensureCompiled);
    this.userObjects.set(object, known);
    return known;
  }

  whileWriting<T>(write: () => T): T {
    this.writing = { compiled: false };
    try {
      return write();
    } finally {
      this.writing = undefined;
    }
  }

  /** Brings every generated object up to date, and returns all findings. */
  run(): Finding[] {
    this.compiled = true;
    for (const object of this.userObjects.values()) object.reset();
    const constructs = this.app.node.findAll();
    const byPath = new Map(constructs.map((construct) => [construct.node.path, construct]));
    const at: ConstructAt = (path) => byPath.get(path) ?? this.app;
    const clusters = clusterNames(constructs.filter(Chart.isChart).map((chart) => ({ cluster: clusterOf(chart) })));
    const members = constructs.flatMap((construct): Member[] => {
      const participant = this.participants.get(construct);
      return participant ? [{ construct, participant, cluster: clusterOf(construct) }] : [];
    });

    const compilations = this.compileClusters(members, clusters);
    const emitted = members.flatMap((member) => emit(member, compilations));
    for (const { amendments } of compilations.values()) {
      for (const amendment of amendments) amend(amendment, at(amendment.owner));
    }

    const sources = apiObjectsIn(this.app).map((object) => this.sourceOf(object));
    const objects = sources.map(({ object }) => object);
    const found = [
      ...check(sources, clusters, compilations),
      ...emitted,
      ...checkFileNames(this.app, objects),
      ...checkGroupTemplates(this.app, sources),
    ];
    const findings = suggestClusters(
      found.map((finding) => withAcknowledgement(finding, at(finding.place))),
      (place) => chartOf(at(place)),
      findingsByChart(compilations, sources),
    );

    this.failValidationFor(findings, at);
    for (const { object, cluster } of sources) {
      if (cluster) this.userObject(object).annotate(CLUSTER_ANNOTATION, cluster);
    }
    if (constructs.some(hasAcknowledgements)) this.recordAcknowledgements(sources, at);
    return findings;
  }

  private validate(): string[] {
    if (this.writing?.compiled) return [];
    if (this.writing) this.writing.compiled = true;
    for (const finding of this.run().filter(({ severity, acknowledged }) => severity === 'warning' && !acknowledged)) {
      const line = `Warning: [${finding.place}] ${describeFinding(finding)}`;
      // `cdk8s synth` shows console.warn and swallows console.log.
      if (!this.printedWarnings.has(line)) console.warn(line);
      this.printedWarnings.add(line);
    }
    return [];
  }

  private compileClusters(members: readonly Member[], clusters: readonly string[]): Compilations {
    const written = apiObjectsIn(this.app)
      .filter((object) => !asGenerated(object))
      .map((object) => ({ object, cluster: clusterOf(object) }));
    const writtenByCluster = byCluster(written, clusters);
    const compilations = [...byCluster(members, clusters)].map(([cluster, present]) => {
      const applied = (writtenByCluster.get(cluster) ?? []).map(({ object }) => object);
      const objects = new ClusterObjects(applied, (object) => this.userObject(object).read());
      const intents = present.map(({ construct, participant }) => ({ construct, intent: participant.intent(objects) }));
      return [cluster, { ...compileTogether(intents), intents }] as const;
    });
    return new Map(compilations);
  }

  /** A finding about a generated object is reported at its construct, and one about a copy at the original. */
  private sourceOf(object: ApiObject): ObjectSource {
    const { apiVersion, kind } = object;
    const { scope = object } = object.node;
    const generated = asGenerated(object);
    const place = (generated?.copyOf ?? (this.participants.has(scope) ? scope : object)).node.path;
    const read = () => generated?.current() ?? UserObject.current(object);
    return { place, apiVersion, kind, cluster: clusterOf(object), read, object };
  }

  private failValidationFor(findings: readonly Finding[], at: ConstructAt): void {
    const errors = findings.filter(({ severity, acknowledged }) => severity === 'error' && !acknowledged);
    this.errors = groupBy(errors, ({ place }) => place);
    for (const construct of [...this.errors.keys()].map(at)) {
      if (this.validated.has(construct)) continue;
      this.validated.add(construct);
      const { node } = construct;
      node.addValidation({ validate: () => this.errors.get(node.path)?.map(describeFinding) ?? [] });
    }
  }

  /** Writes the reasons into the manifests that need them, where `cdk8s-mesh check` and the plugin find them. */
  private recordAcknowledgements(sources: readonly ObjectSource[], at: ConstructAt): void {
    const byPlace = groupBy(sources, ({ place }) => place);
    for (const finding of checkManifests(sources, { thorough: true })) {
      const reason = !finding.acknowledged && withAcknowledgement(finding, at(finding.place)).acknowledged;
      if (!reason) continue;
      for (const { kind, read, object } of byPlace.get(finding.place) ?? []) {
        if (`${kind}/${read().metadata?.name}` !== finding.object) continue;
        this.userObject(object).annotate(acknowledgement(finding.id), reason);
      }
    }
  }
}

function compileTogether(parts: readonly ConstructIntent[]): Compilation {
  const intents = parts.map(({ intent }) => intent);
  return compile({
    services: intents.flatMap(({ services = [] }) => services),
    workers: intents.flatMap(({ workers = [] }) => workers),
    groups: intents.flatMap(({ groups = [] }) => groups),
    policies: intents.flatMap(({ policies = [] }) => policies),
    routes: intents.flatMap(({ routes = [] }) => routes),
    adoptions: intents.flatMap(({ adoptions = [] }) => adoptions),
  });
}

function emit({ construct, participant, cluster }: Member, compilations: Compilations): Finding[] {
  const { path } = construct.node;
  const clusters = cluster === undefined ? [...compilations.keys()] : [cluster];
  const outputs = clusters.map((name) => ({ cluster: name, output: compilations.get(name)?.outputs.get(path) }));
  return [...checkSharedOutput(path, outputs), ...(participant.emit?.(outputs[0].output ?? { manifests: [] }) ?? [])];
}

/** An object in a chart without a cluster is written once for all, so it takes no change that suits only one. */
function amend({ original, ownClusterOnly, apply }: Amendment, service: IConstruct): void {
  const attached = UserObject.ofManifest(original);
  if (!attached) return;
  const servesOtherClusters = clusterOf(attached.object) === undefined && clusterOf(service) !== undefined;
  if (!(ownClusterOnly && servesOtherClusters)) attached.change(apply);
}

/** The findings of the compiler and of the rules, in all clusters. */
function check(sources: readonly Source[], clusters: readonly string[], compilations: Compilations): Finding[] {
  const found = new Map<string | undefined, Finding[]>();
  for (const [cluster, applied] of byCluster(sources, clusters)) {
    found.set(cluster, [...(compilations.get(cluster)?.findings ?? []), ...findingsIn(new ManifestSet(applied))]);
  }
  return mergeFindings(found);
}

/** What a chart's findings would be if it were the whole app. Nothing is worked out until a collision asks. */
function findingsByChart(compilations: Compilations, sources: readonly ObjectSource[]): (chart: Chart) => Finding[] {
  let intents: Map<string, ConstructIntent[]> | undefined;
  let objects: Map<string, ObjectSource[]> | undefined;
  return ({ node }) => {
    if (!intents) {
      // A construct without a cluster is in every compilation, and must count once.
      const all = [...compilations.values()].flatMap((compilation) => compilation.intents);
      const distinct = new Map(all.map((part) => [part.construct, part]));
      intents = groupBy(distinct.values(), ({ construct }) => chartOf(construct)?.node.path ?? '');
    }
    objects ??= groupBy(sources, ({ object }) => object.chart.node.path);
    return [...compileTogether(intents.get(node.path) ?? []).findings, ...checkManifests(objects.get(node.path) ?? [])];
  };
}
