import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { linesOf } from '../../cluster/host/files';

export interface Request {
  readonly at: number;
  readonly verb: string;
  readonly pod?: string;
  /** Unset for discovery. */
  readonly resource?: string;
  readonly namespace?: string;
  readonly code: number;
}

/** The API server's own record of what service accounts asked of it. */
export class Audit {
  private readonly folder = mkdtempSync(join(tmpdir(), 'audit-'));
  private readonly log = join(this.folder, 'log');

  apiServerFlags(): string[] {
    const policy = join(this.folder, 'policy');
    const rules = [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }];
    writeFileSync(
      policy,
      JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules }),
    );
    return [`--audit-policy-file=${policy}`, `--audit-log-path=${this.log}`];
  }

  /** The requests of the service accounts in a namespace. */
  from(namespace: string): Request[] {
    return linesOf(this.log)
      .map((line) => JSON.parse(line))
      .filter(
        ({ user, verb, stage }) =>
          user.groups.includes(`system:serviceaccounts:${namespace}`) &&
          (verb !== 'watch' || stage === 'ResponseStarted'),
      )
      .map(({ user, verb, objectRef, responseStatus, requestReceivedTimestamp }) => ({
        at: Date.parse(requestReceivedTimestamp),
        verb,
        pod: user.extra?.['authentication.kubernetes.io/pod-name']?.[0],
        resource: objectRef?.resource,
        namespace: objectRef?.namespace,
        code: responseStatus.code,
      }));
  }

  remove(): void {
    rmSync(this.folder, { recursive: true });
  }
}
