// Places the boxes in four columns, one route under the other.
import { Box, Branch, Tree } from './boxes';

/** Of a monospace font at 13px, rounded up, so that no font has to be measured or embedded. */
const CHARACTER_WIDTH = 7.9;
export const LINE_HEIGHT = 17;
export const PADDING = { x: 10, y: 6 };
export const MARGIN = 20;
const HEADINGS = ['CALLERS', 'HOSTS', 'RULES', 'BACKENDS'];
const HEADINGS_HEIGHT = 34;
/** After each column. The weights stand in the third. */
const COLUMN_GAPS = [40, 48, 92, 0];
const GAPS = { sibling: 6, rule: 14, route: 28 };

export interface Placed {
  readonly box: Box;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export interface Edge extends Partial<Pick<Branch, 'label' | 'dashed'>> {
  readonly from: Placed;
  readonly to: Placed;
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly headings: readonly { readonly text: string; readonly x: number }[];
  /** The heights of the lines above the routes. */
  readonly dividers: readonly number[];
  readonly boxes: readonly Placed[];
  readonly edges: readonly Edge[];
}

const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;
const largest = (numbers: readonly number[]): number => numbers.reduce((most, number) => Math.max(most, number), 0);
const widthOf = ({ lines }: Box): number =>
  largest(lines.map(({ text }) => text.replace(WIDE, '..').length)) * CHARACTER_WIDTH;
const heightOf = ({ lines }: Box): number => lines.length * LINE_HEIGHT + 2 * PADDING.y;
const stackHeight = (heights: readonly number[], gap: number): number =>
  heights.reduce((sum, height) => sum + height + gap, -gap);

export function layOut(trees: readonly Tree[]): Layout {
  const allRules = trees.flatMap(({ rules }) => rules);
  const widths = [
    trees.flatMap(({ callers }) => callers),
    trees.map(({ host }) => host),
    allRules.map(({ box }) => box),
    allRules.flatMap(({ branches }) => branches.map(({ box }) => box)),
  ].map((column) => Math.ceil(Math.max(60, largest(column.map(widthOf)))) + 2 * PADDING.x);
  const leftOf = (column: number) =>
    widths.slice(0, column).reduce((x, width, i) => x + width + COLUMN_GAPS[i], MARGIN);

  const boxes: Placed[] = [];
  const edges: Edge[] = [];
  const dividers: number[] = [];
  const stack = (stacked: readonly Box[], column: number, middle: number): Placed[] => {
    let y = middle - stackHeight(stacked.map(heightOf), GAPS.sibling) / 2;
    return stacked.map((box) => {
      const placed = { box, x: leftOf(column), y, width: widths[column], height: heightOf(box) };
      y += placed.height + GAPS.sibling;
      boxes.push(placed);
      return placed;
    });
  };

  let top = HEADINGS_HEIGHT + GAPS.route / 2;
  for (const { callers, host, rules } of trees) {
    dividers.push(top - GAPS.route / 2);
    const rows = rules.map(({ box, branches }) =>
      Math.max(
        heightOf(box),
        stackHeight(
          branches.map((each) => heightOf(each.box)),
          GAPS.sibling,
        ),
      ),
    );
    const head = Math.max(heightOf(host), stackHeight(callers.map(heightOf), GAPS.sibling));
    const height = Math.max(head, stackHeight(rows, GAPS.rule));
    // The hosts of a long route stay near its top, where reading starts.
    const middle = top + Math.min(height, Math.max(head, 320)) / 2;
    const [hostBox] = stack([host], 1, middle);
    for (const from of stack(callers, 0, middle)) edges.push({ from, to: hostBox });
    let y = top + (height - stackHeight(rows, GAPS.rule)) / 2;
    rules.forEach(({ box, branches }, i) => {
      const [ruleBox] = stack([box], 2, y + rows[i] / 2);
      edges.push({ from: hostBox, to: ruleBox });
      stack(
        branches.map((each) => each.box),
        3,
        y + rows[i] / 2,
      ).forEach((to, j) => edges.push({ from: ruleBox, to, label: branches[j].label, dashed: branches[j].dashed }));
      y += rows[i] + GAPS.rule;
    });
    top += height + GAPS.route;
  }
  const headings = HEADINGS.map((text, column) => ({ text, x: leftOf(column) }));
  return {
    width: leftOf(HEADINGS.length) + MARGIN,
    height: top - GAPS.route + MARGIN,
    headings,
    dividers,
    boxes,
    edges,
  };
}
