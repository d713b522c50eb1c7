// The words in each box, which Mermaid and SVG share.
import { BackendSummary, CallerSummary, compact, RouteSummary, RuleSummary } from '../../routers/common/summary';
import { safe } from '../terminal';

const COLUMNS = 40;
const MAX_LINES = 12;

export interface Line {
  readonly text: string;
  readonly tone: 'strong' | 'plain' | 'faint';
}

export interface Box {
  readonly kind: 'caller' | 'host' | 'rule' | 'backend' | 'canary';
  readonly lines: readonly Line[];
}

export interface Branch {
  readonly box: Box;
  readonly label: string;
  /** It gets none of the requests now, or only copies. */
  readonly dashed: boolean;
}

/** One route. Routes share no box, so no lines cross, however many services there are. */
export interface Tree {
  readonly callers: readonly Box[];
  readonly host: Box;
  readonly rules: readonly { readonly box: Box; readonly branches: readonly Branch[] }[];
}

export function treeOf({ kind, namespace, name, callers, hosts, rules }: RouteSummary): Tree {
  return {
    callers: callers.map(callerBox),
    host: {
      kind: 'host',
      lines: [...capped(lines('strong', hosts)), ...lines('faint', [kind, `${namespace}/${name}`])],
    },
    rules: rules.map((rule, i) => ({ box: ruleBox(rule, i, rules.length), branches: rule.backends.map(branchOf) })),
  };
}

function callerBox({ kind, name }: CallerSummary): Box {
  return { kind: 'caller', lines: [...lines('faint', [kind]), ...lines('plain', [name])] };
}

function ruleBox({ name, matches, effects }: RuleSummary, index: number, all: number): Box {
  const tests = matches.map(
    (conditions, i) =>
      `${i > 0 ? 'or ' : ''}${conditions.join(', ') || (index > 0 ? 'everything else' : 'everything')}`,
  );
  // A rule without a name has its number before its first condition.
  const [title, ...rest] = compact(name, ...tests);
  const numbered = `${all > 1 ? `${index + 1}. ` : ''}${title}`;
  return {
    kind: 'rule',
    lines: [
      ...capped([...lines(name ? 'strong' : 'plain', [numbered]), ...lines('plain', rest)]),
      ...lines('faint', effects),
    ],
  };
}

function branchOf({ host, port, subset, weight, role }: BackendSummary): Branch {
  const address = lines('plain', [`${host}${port ? `:${port}` : ''}`]);
  const notes = lines('faint', compact(subset && `subset ${subset}`, role === 'mirror' && 'gets copies'));
  return {
    box: { kind: role === 'canary' ? 'canary' : 'backend', lines: [...address, ...notes] },
    label: `${Number(weight.toFixed(1))}%`,
    dashed: weight === 0 || role === 'mirror',
  };
}

function lines(tone: Line['tone'], texts: readonly string[]): Line[] {
  return texts.flatMap((text) => wrapped([...safe(text)])).map((text) => ({ text, tone }));
}

/** Breaks after a space or a punctuation mark, where the second half of the line has one. */
function wrapped(characters: readonly string[]): string[] {
  const parts: string[] = [];
  for (let from = 0; from < characters.length; ) {
    const line = characters.slice(from, from + COLUMNS);
    const mark =
      from + COLUMNS < characters.length ? line.findLastIndex((character) => ' ,./|-'.includes(character)) : -1;
    const length = mark >= COLUMNS / 2 ? mark + 1 : COLUMNS;
    parts.push(line.slice(0, length).join('').trim());
    from += length;
  }
  return parts;
}

function capped(all: readonly Line[]): readonly Line[] {
  return all.length <= MAX_LINES
    ? all
    : [...all.slice(0, MAX_LINES - 1), { text: `and ${all.length - MAX_LINES + 1} more lines`, tone: 'faint' }];
}
