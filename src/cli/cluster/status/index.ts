// The command `status`: one release in full or all in a table, once or as they change.
import { RELEASES } from '../../../kube/resources';
import { isTerminal, print, printJson, styleOf, warn } from '../../terminal';
import { Live, type LiveRelease } from '../access/live';
import type { Session } from '../access/session';
import { outputWidth, wrap } from '../text';
import { renderDetail } from './detail';
import { renderTable } from './summary';
import { describeTrouble, Journal, Screen } from './watch';

export interface StatusOptions {
  readonly watch?: boolean;
  readonly output?: 'json';
}

export async function status(
  session: Session,
  name: string | undefined,
  { watch, output }: StatusOptions,
): Promise<void> {
  const live = await Live.start(session, name);
  const releases = () => live.all().filter((release) => name === undefined || release.name === name);
  const none = name === undefined ? `There is no release in ${session.where}.` : `Release ${name} has been deleted.`;

  const picture = (): string[] => {
    const display = { width: outputWidth(), style: styleOf(), now: Date.now() };
    const snapshot = name === undefined ? undefined : live.snapshot(name);
    const notice = session.trouble ? wrap([describeTrouble(session.trouble), display.style.red], display.width) : [];
    if (snapshot) return [...notice, ...renderDetail(snapshot, display)];
    return [
      ...notice,
      ...(releases().length > 0 ? renderTable(releases(), !session.namespace, display) : wrap(none, display.width)),
    ];
  };

  if (!watch) {
    const items = releases().map(asObject);
    if (output) printJson(name === undefined ? { apiVersion: 'v1', kind: 'List', items } : items[0]);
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

/** As `kubectl get -o json` prints it. */
function asObject({ object }: LiveRelease): object {
  return {
    apiVersion: RELEASES.apiVersion,
    kind: RELEASES.kind,
    ...object,
    metadata: { ...object.metadata, managedFields: undefined },
  };
}
