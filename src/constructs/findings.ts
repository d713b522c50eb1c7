import { IConstruct } from 'constructs';
import { describeField, quote } from '../core/findings';
import { acknowledge } from './synthesis/acknowledgements';
import { Synthesis } from './synthesis/synthesis';

/** What a finding does to the synth. */
export enum FindingSeverity {
  /** It stops the synth. */
  ERROR = 'error',
  /** It is printed. */
  WARNING = 'warning',
}

/** Something that is wrong, or likely to surprise, and how to mend it. */
export interface Finding {
  /** Its stable id, such as "wildcard-mesh-host". */
  readonly id: string;

  /** What it does to the synth unless it is acknowledged. */
  readonly severity: FindingSeverity;

  /** The path of the construct at fault. */
  readonly place: string;

  /**
   * The manifest at fault, as "Kind/name".
   *
   * @default - the fault lies in the construct's props
   */
  readonly object?: string;

  /**
   * The field in that manifest, such as "spec.hosts[0]".
   *
   * @default - the fault lies in the construct's props
   */
  readonly field?: string;

  /** The offending value, as JSON. */
  readonly value: string;

  /** What is wrong. */
  readonly message: string;

  /** How to mend it. */
  readonly fix: string;

  /**
   * The reason for which it was acknowledged.
   *
   * @default - it is not acknowledged
   */
  readonly acknowledged?: string;
}

/** The findings in a scope. */
export class Findings {
  /**
   * The findings of a construct and of all that it holds.
   *
   * @param scope An app, a chart or any other construct.
   */
  public static of(scope: IConstruct): Findings {
    return new Findings(scope);
  }

  private constructor(private readonly scope: IConstruct) {}

  /** What a synth would find now, acknowledged findings included. It neither prints nor fails on them. */
  public list(): Finding[] {
    const { path } = this.scope.node;
    return Synthesis.of(this.scope)
      .run()
      .filter(({ place }) => path === '' || `${place}/`.startsWith(`${path}/`))
      .map((finding) => ({
        ...finding,
        severity: finding.severity === 'error' ? FindingSeverity.ERROR : FindingSeverity.WARNING,
        field: finding.field && describeField(finding.field),
        value: quote(finding.value ?? null),
      }));
  }

  /**
   * Accepts a kind of finding in this scope, so that it neither stops the synth nor is printed. The reason is written
   * into the annotations of the manifests that have the finding.
   *
   * @param id The finding's id.
   * @param reason Why it is acceptable here.
   */
  public acknowledge(id: string, reason: string): void {
    acknowledge(this.scope, id, reason);
    // In an app without any of our constructs, nothing else would write the reason down.
    Synthesis.of(this.scope);
  }
}
