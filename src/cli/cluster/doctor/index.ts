// The `doctor` command: reads the cluster, examines what it has read, and prints the findings.
import { markFailed } from '../../exit';
import { print, printJson, type Style, styleOf } from '../../terminal';
import type { Session } from '../access/session';
import { type Cell, columns, outputWidth } from '../text';
import { examineArgoCd } from './argo-cd';
import type { Finding } from './diagnosis';
import { gather } from './facts';
import { examine } from './findings';
import { examineFreezes } from './freezes';
import { examineGroups } from './groups';
import { examinePrometheus } from './prometheus';
import { examineSources } from './sources';

export interface DoctorOptions {
  readonly prometheusUrl?: string;
  readonly controllerNamespace?: string;
  readonly output?: 'json';
}

const COLOURS: Record<Finding['result'], keyof Style> = {
  ok: 'green',
  warning: 'yellow',
  error: 'red',
  unknown: 'yellow',
};

export async function doctor(
  session: Session,
  { prometheusUrl, controllerNamespace, output }: DoctorOptions,
): Promise<void> {
  const facts = await gather(session, controllerNamespace);
  const findings = examine(facts);
  for (const diagnosis of examineFreezes(facts)) findings.push({ check: 'freezes', ...diagnosis });
  for (const diagnosis of await examineGroups(session, facts)) findings.push({ check: 'groups', ...diagnosis });
  for (const diagnosis of await examineArgoCd(session, facts)) findings.push({ check: 'argo-cd', ...diagnosis });
  for (const diagnosis of await examineSources(session, facts)) findings.push({ check: 'sources', ...diagnosis });
  for (const diagnosis of await examinePrometheus(session, facts, prometheusUrl)) {
    findings.push({ check: 'prometheus', ...diagnosis });
  }

  const style = styleOf();
  const rows = findings.map(({ check, result, message, fix }): Cell[] => [
    [result, style[COLOURS[result]]],
    check,
    fix ? `${message} ${fix}` : message,
  ]);
  if (output) printJson(findings);
  else print(columns(rows, outputWidth()).join('\n'));
  if (findings.some(({ result }) => result === 'error')) markFailed();
}
