import { CST, Lexer, Parser } from 'yaml';
import { MAX_DEPTH, MAX_TOKENS } from './limits';
import { Fault, TOO_DEEP } from './values';

/**
 * The parser's output. It stops at a limit or a stray token, before the parser has spent time and memory on the rest.
 */
export function* tokensOf(text: string, onNewLine: (offset: number) => void): Generator<CST.Token> {
  const parser = new Parser(onNewLine);
  onNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
      if (token.type === 'document') count = 0;
    }
    // Beside the maps and lists, the stack holds the document and a value.
    if (parser.stack.length > MAX_DEPTH + 2) throw new Fault(parser.offset, TOO_DEEP);
    if (lexeme !== CST.SCALAR && lexeme.trim() && ++count > MAX_TOKENS) {
      throw new Fault(
        parser.offset,
        `the document is longer than the limit of ${MAX_TOKENS.toLocaleString('en')} tokens; split it`,
      );
    }
  }
  yield* parser.end();
}
