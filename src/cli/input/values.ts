// From YAML's nodes to plain values, as Kubernetes reads them. The library's own `toJS` forgets where a value stood,
// and searches the whole document for each alias.
import { Alias, isAlias, isMap, isScalar, isSeq, Pair, ParsedNode, Scalar } from 'yaml';
import { quote } from '../../core/findings';
import { MAX_ALIASED, MAX_ALIASED_SIZE, MAX_DEPTH } from './limits';

/** What is wrong at an offset in the text. */
export class YamlFault extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

export const TOO_DEEP = `maps and lists nest deeper than the limit of ${MAX_DEPTH}`;

interface Converted {
  readonly value: unknown;
  /** About its length as JSON, with every alias written out. */
  readonly size: number;
  readonly height: number;
}

type Node = ParsedNode | null;

/** One converter serves all input, because the limit on aliases is for all of it. */
export class Converter {
  private readonly offsets = new WeakMap<object, Map<string, number>>();
  private anchors = new Map<string, Converted>();
  private aliased = 0;

  document(root: Node): unknown {
    this.anchors = new Map();
    return this.convert(root, 0).value;
  }

  /** Where a key of a map, or an element of a list, was written. */
  offsetOf(parent: unknown, key: string | number): number | undefined {
    return this.offsets.get(parent as object)?.get(String(key));
  }

  private convert(node: Node, depth: number): Converted {
    if (!node) return { value: null, size: 1, height: 0 };
    if (depth > MAX_DEPTH) throw new YamlFault(node.range[0], TOO_DEEP);
    if (isAlias(node)) return this.alias(node, depth);
    let converted: Converted;
    if (isMap(node)) converted = this.map(node.items, depth);
    else if (isSeq(node)) converted = this.list(node.items, depth);
    else converted = scalar(node);
    if (node.anchor) this.anchors.set(node.anchor, converted);
    return converted;
  }

  private alias({ source, range: [offset] }: Alias.Parsed, depth: number): Converted {
    const target = this.anchors.get(source);
    if (!target) {
      throw new YamlFault(
        offset,
        `the alias *${source} follows no complete anchor of that name in its document; ` +
          'quote a text that starts with "*"',
      );
    }
    this.aliased += target.size;
    if (this.aliased > MAX_ALIASED) {
      throw new YamlFault(offset, `aliases stand for more than the limit of ${MAX_ALIASED_SIZE}; use fewer`);
    }
    if (depth + target.height > MAX_DEPTH) throw new YamlFault(offset, TOO_DEEP);
    return target;
  }

  private list(nodes: readonly ParsedNode[], depth: number): Converted {
    const items = nodes.map((node) => this.convert(node, depth + 1));
    return this.collection(
      items.map(({ value }) => value),
      new Map(nodes.map((node, i) => [String(i), node.range[0]])),
      items,
    );
  }

  private map(pairs: readonly Pair<ParsedNode, Node>[], depth: number): Converted {
    const values = new Map<string, unknown>();
    const offsets = new Map<string, number>();
    const members = pairs.map((pair) => {
      const [offset] = pair.key.range;
      const key = this.key(pair.key, depth);
      const member = this.convert(pair.value, depth + 1);
      if (key === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        for (const merged of [member.value].flat()) {
          if (!isRecord(merged)) throw new YamlFault(offset, '"<<" merges only maps; point it at the anchor of one');
          for (const name of Object.keys(merged).filter((each) => !values.has(each))) {
            values.set(name, merged[name]);
            offsets.set(name, this.offsetOf(merged, name) ?? offset);
          }
        }
      } else {
        // The last of a repeated key counts, as with kubectl. But a second `kind` means that a whole object is lost.
        if (depth === 0 && key === 'kind' && values.has(key) && !pairs.some((other) => String(other.key) === '<<')) {
          throw new YamlFault(offset, 'a second "kind" in one document; put a line with "---" between the objects');
        }
        values.set(key, member.value);
        offsets.set(key, offset);
      }
      return { ...member, size: member.size + key.length };
    });
    return this.collection(Object.fromEntries(values), offsets, members);
  }

  private key(node: ParsedNode, depth: number): string {
    const { value, height } = this.convert(node, depth + 1);
    if (height > 0) {
      throw new YamlFault(node.range[0], 'a key is a map or a list; quote a text that starts with "{" or "["');
    }
    const key = isScalar(node) ? node.source : String(value);
    if (/^[^\S ]/.test(key) && isScalar(node) && node.type === 'PLAIN') {
      throw new YamlFault(
        node.range[0],
        `the key ${quote(key.trim())} is indented with no-break or other special spaces; use plain ones`,
      );
    }
    return key;
  }

  private collection(value: object, offsets: Map<string, number>, parts: readonly Converted[]): Converted {
    this.offsets.set(value, offsets);
    return {
      value,
      size: parts.reduce((sum, { size }) => sum + size, 2),
      height: 1 + parts.reduce((most, { height }) => Math.max(most, height), 0),
    };
  }
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function scalar({ value, source, type, tag }: Scalar.Parsed): Converted {
  return {
    value: type === 'PLAIN' && !tag ? (olderMeaning(source) ?? value) : value,
    size: source.length + 3,
    height: 0,
  };
}

/** Kubernetes reads YAML 1.1, but without its dates and its numbers in base 60. */
function olderMeaning(source: string): boolean | number | undefined {
  if (/^(y|Y|yes|Yes|YES|on|On|ON)$/.test(source)) return true;
  if (/^(n|N|no|No|NO|off|Off|OFF)$/.test(source)) return false;
  if (/^0[0-7]+$/.test(source)) return parseInt(source, 8);
  return /^[1-9]\d*(_\d+)+$/.test(source) ? Number(source.replaceAll('_', '')) : undefined;
}
