import { ApiObject, App } from 'cdk8s';
import { IConstruct } from 'constructs';
import { compile, Output } from '../../compiler';
import { AppIntent } from '../../compiler/intent';
import { checkManifests } from '../../rules';
import { acknowledgement } from '../../rules/acknowledgement';
import { describeFinding, Finding } from '../../rules/finding';
import { groupBy, Manifest, Source } from '../../rules/manifests';
import { hasAcknowledgements, withAcknowledgement } from './acknowledgements';
import { GeneratedObject } from './generated-object';
import { UserObject } from './user-object';

/** A construct's side of a compilation. */
export interface Participant {
  intent(): Partial<AppIntent>;
  emit?(output: Output): Finding[];
}

/**
 * Runs the compiler and the rules for one app. cdk8s has no hook before a synth but validation, which every kind of synth runs over the
 * whole tree, root first. So the root's validation compiles, and each construct's validation then hands over its own errors.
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
  private configMaps?: Map<string, Manifest[]>;
  private readonly byKind = new Map<string, UserObject[]>();
  private compiled = false;
  /** Set while the whole app is being written. */
  private pass?: { validated: boolean };

  private constructor(private readonly root: IConstruct) {
    root.node.addValidation({ validate: () => this.validate() });
    // These validate the whole app again for each chart. Nothing changes in between, so one compilation serves them all.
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

  /** The objects of a kind that the user wrote for the asker's cluster. The list is the same one throughout a compilation. */
  userObjects(_asker: IConstruct, apiGroup: string, kind: string): readonly UserObject[] {
    const key = `${apiGroup}/${kind}`;
    const found = this.byKind.get(key) ?? this.sources()
      .filter(({ object }) => object.apiGroup === apiGroup && object.kind === kind && !GeneratedObject.is(object))
      .map(({ object }) => UserObject.of(object, this.ensureCompiled));
    this.byKind.set(key, found);
    return found;
  }

  /** One that the app synthesizes for the asker's cluster, as it stands in this compilation. */
  findConfigMap(_asker: IConstruct, namespace: string | undefined, name: string): Manifest | undefined {
    this.configMaps ??= groupBy(
      this.sources().filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'ConfigMap').map((source) => source.read()),
      ({ metadata }) => `${metadata?.namespace}/${metadata?.name}`,
    );
    return this.configMaps.get(`${namespace}/${name}`)?.[0];
  }

  /** Brings every generated object up to date, and returns all findings. */
  run(): Finding[] {
    this.compiled = true;
    this.configMaps = undefined;
    this.byKind.clear();
    UserObject.forgetReads();
    const constructs = new Map(this.root.node.findAll().map((construct) => [construct.node.path, construct]));
    const present = [...constructs].flatMap(([path, construct]) => {
      const participant = this.participants.get(construct);
      return participant ? [{ path, participant }] : [];
    });
    const intents = present.map(({ participant }) => participant.intent());
    const { outputs, findings } = compile({
      services: intents.flatMap(({ services = [] }) => services),
      policies: intents.flatMap(({ policies = [] }) => policies),
      routes: intents.flatMap(({ routes = [] }) => routes),
      adoptions: intents.flatMap(({ adoptions = [] }) => adoptions),
    });
    const emitted = present.flatMap(({ path, participant }) => participant.emit?.(outputs.get(path) ?? { manifests: [] }) ?? []);

    const all = [...findings, ...emitted, ...checkManifests(this.sources())]
      .map((finding) => withAcknowledgement(finding, constructs.get(finding.place) ?? this.root));
    this.errors = groupBy(all.filter(({ severity, acknowledged }) => severity === 'error' && !acknowledged), ({ place }) => place);
    for (const place of this.errors.keys()) this.reportAt(constructs.get(place) ?? this.root);
    if ([...constructs.values()].some(hasAcknowledgements)) this.recordAcknowledgements(constructs);
    return all;
  }

  /** Writes the reasons into the manifests that need them, where `cdk8s-mesh check` and the validation plugin find them. */
  private recordAcknowledgements(constructs: ReadonlyMap<string, IConstruct>): void {
    const sources = this.sources();
    const byPlace = groupBy(sources, ({ place }) => place);
    for (const finding of checkManifests(sources, { thorough: true }).filter(({ acknowledged }) => !acknowledged)) {
      const { id, place, object, acknowledged } = withAcknowledgement(finding, constructs.get(finding.place) ?? this.root);
      if (!acknowledged) continue;
      for (const source of byPlace.get(place)?.filter(({ kind, read }) => `${kind}/${read().metadata?.name}` === object) ?? []) {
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

  private sources(): (Source & { object: ApiObject })[] {
    return this.root.node.findAll().filter((construct): construct is ApiObject => ApiObject.isApiObject(construct)).map((object) => {
      const { scope = object } = object.node;
      const { apiVersion, kind } = object;
      const read = () => (GeneratedObject.is(object) ? object.peek() : UserObject.peek(object));
      return { place: (this.participants.has(scope) ? scope : object).node.path, apiVersion, kind, read, object };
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
