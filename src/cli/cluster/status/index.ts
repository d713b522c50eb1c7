// The command `status`: one release or one group in full, or all releases in a table, once or as they change.
import { RELEASES } from '../../../kube/resources';
import { isTerminal, print, printJson, styleOf, warn } from '../../terminal';
import { Live, type LiveRelease } from '../access/live';
import type { Session } from '../access/session';
import { groupNameIn } from '../group/members';
import { outputWidth, wrap } from '../text';
import { renderDetail } from './detail';
import { renderGroup } from './group';
import { type Display, renderTable } from './summary';
import { describeTrouble, Journal, Screen } from './watch';

export interface StatusOptions {
  readonly watch?: boolean;
  readonly output?: 'json';
}

/** What is shown. */
interface View {
  readonly releases: () => LiveRelease[];
  readonly render: (display: Display) => string[];
  /** What to say while there is no release. */
  readonly none: string;
}

export async function status(
  session: Session,
  name: string | undefined,
  { watch, output }: StatusOptions,
): Promise<void> {
  const groupName = groupNameIn(name);
  const { releases, render, none } = await (groupName === undefined
    ? viewReleases(session, name)
    : viewGroup(session, groupName));

  const picture = (): string[] => {
    const display = { width: outputWidth(), style: styleOf(), now: Date.now() };
    const notice = session.trouble ? wrap([describeTrouble(session.trouble), display.style.red], display.width) : [];
    return [...notice, ...(releases().length > 0 ? render(display) : wrap(none, display.width))];
  };

  if (!watch) {
    const items = releases().map(asObject);
    if (output) printJson(name === undefined || groupName ? { apiVersion: 'v1', kind: 'List', items } : items[0]);
    else if (items.length > 0) print(picture().join('\n'));
    else warn(none);
  } else if (output) {
    const printed = new WeakSet<LiveRelease>();
    const journal = new Journal(() => {});
    await session.until(() => {
      journal.note([], session.trouble);
      for (const release of releases().filter((each) => !printed.has(each))) {
        printed.add(release);
        printJson(asObject(release));
      }
    });
  } else if (isTerminal()) {
    const screen = new Screen(process.stdout);
    process.stdout.on('resize', () => {
      screen.clear();
      session.changed();
    });
    await session.until(() => screen.draw(picture()));
  } else {
    const journal = new Journal(print);
    await session.until(() => journal.note(releases(), session.trouble));
  }
}

async function viewReleases(session: Session, name: string | undefined): Promise<View> {
  const live = await Live.start(session, name);
  const releases = () => live.all().filter((release) => name === undefined || release.name === name);
  const render = (display: Display) => {
    const snapshot = name === undefined ? undefined : live.snapshot(name);
    return snapshot ? renderDetail(snapshot, display) : renderTable(releases(), !session.namespace, display);
  };
  const none = name === undefined ? `There is no release in ${session.where}.` : `Release ${name} has been deleted.`;
  return { releases, render, none };
}

async function viewGroup(session: Session, name: string): Promise<View> {
  const { live, group: found } = await Live.startGroup(session, name);
  const group = () => live.group(found);
  return {
    releases: () => group().members.flatMap((member) => live.releases.get(member.namespace, member.name) ?? []),
    render: (display) => renderGroup(group(), live.members(group()), display),
    none: `Group ${name} has no release any more.`,
  };
}

/** As `kubectl get -o json` prints it. */
function asObject({ object }: LiveRelease): object {
  return {
    apiVersion: RELEASES.apiVersion,
    kind: RELEASES.kind,
    ...object,
    metadata: { ...object.metadata, managedFields: undefined },
  };
}
