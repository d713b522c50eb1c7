// The YAML documents of one file, as plain values that know their lines. JSON is YAML too.
import { Composer, Document, isScalar, LineCounter, visit, YAMLError } from 'yaml';
import { FieldPath } from '../../core/findings';
import { UsageError } from '../exit';
import { actionIn, unrendered } from './templates';
import { tokensOf } from './tokens';
import { Converter, Fault } from './values';

export interface Located {
  readonly value: unknown;
  /** The line of a field or, where that is left out, of the nearest field above it. */
  lineOf(field: FieldPath): number;
}

export function documentsIn(file: string, text: string, converter: Converter): Located[] {
  const lines = new LineCounter();
  const composer = new Composer({ schema: 'core', resolveKnownTags: false, uniqueKeys: false });
  const documents: Located[] = [];
  let [start, end] = [0, 0];
  try {
    for (const document of composer.compose(tokensOf(text, lines.addNewLine), true, text.length)) {
      [start, , end] = document.range;
      if (document.errors.length > 0) throw faultOf(document.errors[0], document, text);
      const value = converter.document(document.contents);
      const offset = document.contents?.range[0] ?? start;
      documents.push({ value, lineOf: (field) => lines.linePos(offsetOf(field, value, converter) ?? offset).line });
    }
  } catch (fault) {
    if (!(fault instanceof Fault)) throw fault;
    const lineEnd = `${text}\n`.indexOf('\n', Math.max(end, fault.offset));
    const action = actionIn(text.slice(start, lineEnd));
    const { offset, message } =
      action === undefined ? fault : new Fault(start + action, unrendered(text.slice(start + action, lineEnd)));
    throw new UsageError(`${file}:${text.slice(0, offset).split('\n').length}: ${message}`);
  }
  return documents;
}

function offsetOf([key, ...rest]: FieldPath, parent: unknown, converter: Converter): number | undefined {
  const offset = key === undefined ? undefined : converter.offsetOf(parent, key);
  return offset === undefined
    ? undefined
    : (offsetOf(rest, (parent as Record<string, unknown>)[key], converter) ?? offset);
}

const MISALIGNED = 'check the indentation here and on the next line, and quote a value that holds ": "';

const HINTS: Partial<Record<YAMLError['code'], string>> = {
  BAD_DQ_ESCAPE: 'put a text with backslashes in single quotes',
  BAD_INDENT: 'align it with its neighbours, and close every bracket above it',
  BAD_SCALAR_START: 'quote the value',
  BLOCK_AS_IMPLICIT_KEY: MISALIGNED,
  MULTILINE_IMPLICIT_KEY: 'look for a missing ":" or a wrong indentation',
  TAB_AS_INDENT: 'indent with spaces',
};

/** What comes along from a web page or a merge, for which the parser's own words would mislead. */
const PASTED: [RegExp, string][] = [
  [/^```/, 'this is a fence of Markdown; remove it'],
  [/^(<{7}|={7}|>{7})/, 'this marks a merge conflict; resolve it'],
  [/[^\S \t]/, 'the line has a no-break or other special space; use a plain one'],
];

function faultOf({ code, message, pos: [offset] }: YAMLError, document: Document, text: string): Fault {
  const [line] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  const pasted = PASTED.find(([pattern]) => pattern.test(line));
  if (pasted) return new Fault(offset, `broken YAML: ${pasted[1]}`);
  const cause = `${message[0].toLowerCase()}${message.slice(1, 200)}`;
  const at = /^Missing closing .quote/.test(message) ? openingOf(offset, document) : offset;
  return new Fault(at, `broken YAML: ${[cause, HINTS[code]].filter(Boolean).join('; ')}`);
}

/** The parser notices an open quote only where the text ends, which may be far below. */
function openingOf(end: number, document: Document): number {
  let opening = end;
  visit(document, (_, node) => {
    if (isScalar(node) && node.type?.startsWith('QUOTE') && node.range?.[1] === end) [opening] = node.range;
  });
  return opening;
}
