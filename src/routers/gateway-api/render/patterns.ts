// Text matches as sets of texts: what two have in common, and which holds which.
import { RE2JS } from 're2js';
import { literalStart, matchesWhole } from '../../../core/re2';
import { regexOf, TextMatch } from '../../traffic/http';

/** A compiled regex, as RE2 lays it out. */
interface Program {
  readonly start: number;
  readonly inst: readonly {
    op: number;
    out: number;
    arg: number;
    runes: ArrayLike<number>;
    matchRune(rune: number): boolean;
  }[];
}

const [ALT, ALT_MATCH, FAIL, MATCH, FIRST_RUNE_OP] = [1, 2, 5, 6, 8];
/** Tried first, so that an example reads well. */
const PLAIN = [...'a0/-'].map((letter) => letter.charCodeAt(0));

export function takes({ kind, value }: TextMatch, text: string): boolean {
  if (kind === 'regex') return matchesWhole(value, text);
  return kind === 'exact' ? text === value : text.startsWith(value);
}

/** Text with which all that it takes starts. */
export function startOf({ kind, value }: TextMatch): string {
  return kind === 'regex' ? literalStart(value).text : value;
}

/** Whether `wide` takes all that `narrow` does. Where it is unsure, it says no. */
export function holds(wide: TextMatch, narrow: TextMatch): boolean {
  if (narrow.kind === 'exact') return takes(wide, narrow.value);
  if (wide.kind === 'prefix') return startOf(narrow).startsWith(wide.value);
  return wide.kind === narrow.kind && wide.value === narrow.value;
}

/** A text that both take, if there is one. */
export function commonText(a: TextMatch, b: TextMatch): string | undefined {
  if (a.kind === 'exact') return takes(b, a.value) ? a.value : undefined;
  if (b.kind === 'exact') return commonText(b, a);
  if (a.kind === 'prefix' && b.kind === 'prefix') {
    return [a.value, b.value].find((text) => takes(a, text) && takes(b, text));
  }
  return search(programOf(a), programOf(b));
}

function programOf(match: TextMatch): Program {
  // Go lets two groups share a name, and re2js does not.
  return (RE2JS.compile(regexOf(match).replace(/(?<!\\)\(\?P?<\w+>/g, '(')).re2() as unknown as { prog: Program }).prog;
}

/**
 * Walks both programs in step, breadth first. Anchors and word boundaries count as met, which can only find too much.
 */
function search(a: Program, b: Program): string | undefined {
  const queue = new Map<string, [number, number, string]>();
  const enqueue = (fromA: number, fromB: number, text: string) => {
    for (const i of stops(a, fromA)) {
      for (const j of stops(b, fromB)) if (!queue.has(`${i} ${j}`)) queue.set(`${i} ${j}`, [i, j, text]);
    }
  };
  enqueue(a.start, b.start, '');
  for (const [i, j, text] of queue.values()) {
    const [x, y] = [a.inst[i], b.inst[j]];
    if (x.op === MATCH && y.op === MATCH) return text;
    if (x.op === MATCH || y.op === MATCH) continue;
    // Two ranges that overlap share a bound of one of them, or its other case.
    const bounds = [...Array.from(x.runes), ...Array.from(y.runes)];
    const rune = [...PLAIN, ...bounds, ...bounds.map((bound) => bound ^ 32)].find(
      (each) => x.matchRune(each) && y.matchRune(each),
    );
    if (rune !== undefined) enqueue(x.out, y.out, text + String.fromCodePoint(rune));
  }
  return undefined;
}

/** The instructions that read a character or accept, and that follow from `start` without reading one. */
function stops({ inst }: Program, start: number): number[] {
  const reached = new Set([start]);
  const isStop = (at: number) => inst[at].op === MATCH || inst[at].op >= FIRST_RUNE_OP;
  for (const at of reached) {
    const { op, out, arg } = inst[at];
    if (!isStop(at) && op !== FAIL) reached.add(out);
    if (op === ALT || op === ALT_MATCH) reached.add(arg);
  }
  return [...reached].filter(isStop);
}
