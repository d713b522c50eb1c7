// Writes a graph as a Mermaid flowchart.
import { RouteSummary } from '../../routers/common/summary';
import { Box, treeOf } from './boxes';

const SHAPES = {
  caller: ['([', '])'],
  host: ['[', ']'],
  rule: ['(', ')'],
  backend: ['[[', ']]'],
  canary: ['[[', ']]:::canary'],
};

/** It sets no fill or text colour, so the page's theme applies. */
export function mermaidOf(routes: readonly RouteSummary[]): string {
  const statements: string[] = [];
  let boxes = 0;
  const declare = ({ kind, lines }: Box): string => {
    const id = `n${++boxes}`;
    const label = lines
      .map(({ text, tone }) => (tone === 'strong' ? `<b>${escape(text)}</b>` : escape(text)))
      .join('<br/>');
    statements.push(`${id}${SHAPES[kind][0]}"${label || ' '}"${SHAPES[kind][1]}`);
    return id;
  };
  for (const { callers, host, rules } of routes.map(treeOf)) {
    const hostId = declare(host);
    for (const caller of callers) statements.push(`${declare(caller)} --> ${hostId}`);
    for (const { box, branches } of rules) {
      const ruleId = declare(box);
      statements.push(`${hostId} --> ${ruleId}`);
      for (const branch of branches) {
        statements.push(`${ruleId} ${branch.dashed ? '-.->' : '-->'}|"${branch.label}"| ${declare(branch.box)}`);
      }
    }
  }
  return ['flowchart LR', ...statements, 'classDef canary stroke:#d4a72c,stroke-width:2px'].join('\n  ');
}

/**
 * Mermaid reads a label as HTML, Markdown, mathematics and icons, so all but harmless characters become its entities.
 */
function escape(text: string): string {
  return text.replace(
    /[^\p{L}\p{N} ,./:=?()~-]|(?<=^\d+)[.)]|^-|(?<=fa\w?):|~(?=~)/gu,
    (character) => `#${character.codePointAt(0)};`,
  );
}
