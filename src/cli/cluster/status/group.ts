// A group in full: whom it waits for, a row for each member, and what each says.
import { objectKey } from '../../../kube/resources';
import { describeUnapplied, type Group, type Member } from '../group/members';
import { type Cell, columns, wrap } from '../text';
import { type Display, renderTable } from './summary';

export function renderGroup(group: Group, members: readonly Member[], display: Display): string[] {
  const { width, style } = display;
  const releases = members.flatMap(({ snapshot }) => snapshot?.release ?? []);
  const mode = group.mode === 'InOrder' ? 'in order' : `together${group.lanes ? ', in lanes' : ''}`;
  const messages = members.map(({ snapshot, ...address }): Cell[] => [
    objectKey(address),
    snapshot ? (snapshot.release.status.message ?? '') : ['Its release does not exist.', style.red],
  ]);
  return [
    ...columns([[[`group/${group.name}`, style.bold], `revision ${group.revision}`, mode]], width),
    ...wrap([describeUnapplied(group, members) ?? '', style.yellow], width),
    '',
    ...renderTable(releases, true, display),
    '',
    ...columns(messages, width),
  ];
}
