// Draws a graph as SVG: one file with no script, font or link. It brings its own background, so it reads on any page,
// and follows the reader's colour scheme.
import { RouteSummary } from '../../routers/common/summary';
import { treeOf } from './boxes';
import { Edge, layOut, LINE_HEIGHT, MARGIN, PADDING, Placed } from './layout';

const LIGHT = {
  page: '#ffffff',
  text: '#1f2328',
  faint: '#59636e',
  edge: '#818b98',
  divider: '#d1d9e0',
  boxes: {
    caller: ['#fbefff', '#a475f9'],
    host: ['#ddf4ff', '#218bff'],
    rule: ['#f6f8fa', '#818b98'],
    backend: ['#dafbe1', '#2da44e'],
    canary: ['#fff8c5', '#bf8700'],
  },
};
const DARK: typeof LIGHT = {
  page: '#0d1117',
  text: '#f0f6fc',
  faint: '#aab3be',
  edge: '#768390',
  divider: '#30363d',
  boxes: {
    caller: ['#251a3d', '#a371f7'],
    host: ['#0f2747', '#4493f8'],
    rule: ['#1a2029', '#768390'],
    backend: ['#102b1a', '#3fb950'],
    canary: ['#33280b', '#d29922'],
  },
};

/** From the left of a gap to where its lines turn. */
const TURN = 20;
const RADIUS = 6;

function colours({ page, text, faint, edge, divider, boxes }: typeof LIGHT): string {
  return (
    `.page{fill:${page}}text{fill:${text}}.faint{fill:${faint}}` +
    `.edge{stroke:${edge}}.tip{fill:${edge}}.divider{stroke:${divider}}` +
    Object.entries(boxes)
      .map(([kind, [fill, stroke]]) => `.${kind}{fill:${fill};stroke:${stroke}}`)
      .join('')
  );
}

export function svgOf(routes: readonly RouteSummary[]): string {
  const { width, height, headings, dividers, boxes, edges } = layOut(routes.map(treeOf));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"` +
      ` viewBox="0 0 ${width} ${height}" role="img"` +
      ' font-family="ui-monospace, Menlo, Consolas, \'DejaVu Sans Mono\', monospace" font-size="13">',
    '<title>Routes: callers, hosts, rules and backends</title>',
    `<style>.edge{fill:none;stroke-width:1.3}.dashed{stroke-dasharray:4 3}.strong{font-weight:bold}` +
      `${colours(LIGHT)}</style>`,
    `<style>@media (prefers-color-scheme:dark){${colours(DARK)}}</style>`,
    `<rect class="page" width="${width}" height="${height}" rx="8"/>`,
    ...headings.map(
      ({ text, x }) => `<text class="faint" x="${x}" y="24" font-size="11" letter-spacing="1">${text}</text>`,
    ),
    ...dividers.map((y) => `<path class="divider" d="M${MARGIN} ${y + 0.5}H${width - MARGIN}"/>`),
    ...edges.map(edgeOf),
    ...boxes.map(boxOf),
    '</svg>',
  ].join('\n');
}

function boxOf({ box: { kind, lines }, x, y, width, height }: Placed): string {
  const texts = lines.map(
    ({ text, tone }, i) =>
      `<text${tone === 'plain' ? '' : ` class="${tone}"`}` +
      ` x="${x + PADDING.x}" y="${y + PADDING.y + (i + 1) * LINE_HEIGHT - 4}">${escape(text)}</text>`,
  );
  return (
    `<rect class="${kind}" x="${x}" y="${y}" width="${width}" height="${height}"` +
    ` rx="${kind === 'caller' ? 14 : 5}"/>${texts.join('')}`
  );
}

/** Lines turn at right angles and share their upright part, which stays tidy with forty rules. */
function edgeOf({ from, to, label, dashed }: Edge): string {
  const [left, start, end] = [from.x + from.width, from.y + from.height / 2, to.y + to.height / 2];
  const radius = Math.min(RADIUS, Math.abs(end - start) / 2);
  const bend = Math.sign(end - start) * radius;
  const turn = left + TURN;
  const line =
    `M${left} ${start}H${turn - radius}q${radius} 0 ${radius} ${bend}` +
    `V${end - bend}q0 ${bend} ${radius} ${bend}H${to.x - 6}`;
  return (
    `<path class="edge${dashed ? ' dashed' : ''}" d="${line}"/><path class="tip" d="M${to.x - 1} ${end}l-7 -4v8z"/>` +
    (label ? `<text x="${to.x - 14}" y="${end - 4}" font-size="12" text-anchor="end">${label}</text>` : '')
  );
}

/** XML has no way to write a lone surrogate or a noncharacter. */
function escape(text: string): string {
  return text
    .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd');
}
