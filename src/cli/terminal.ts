// Output for people: colour where it is wanted, and other people's text made harmless.

const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  blue: [34, 39],
  cyan: [36, 39],
} as const;

export type Style = Record<keyof typeof CODES, (text: string) => string>;

interface Stream {
  readonly isTTY?: boolean;
}

/** Whether the stream is a terminal that can move its cursor. */
export function isTerminal(stream: Stream = process.stdout, env = process.env): boolean {
  return Boolean(stream.isTTY) && env.TERM !== 'dumb';
}

export function wantsColour(stream: Stream = process.stdout, env = process.env): boolean {
  if (env.NO_COLOR) return false;
  return env.FORCE_COLOR ? !['0', 'false'].includes(env.FORCE_COLOR) : isTerminal(stream, env);
}

/** Functions that colour a text, or leave it as it is. */
export function styleOf(colour = wantsColour()): Style {
  const paint =
    ([on, off]: readonly number[]) =>
    (text: string) =>
      colour && text ? `\u001b[${on}m${text}\u001b[${off}m` : text;
  return Object.fromEntries(Object.entries(CODES).map(([name, codes]) => [name, paint(codes)])) as Style;
}

/** Control characters, line separators, and the marks that reverse the direction of writing. */
const STEERING = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Someone's text as one line that cannot steer a terminal. Colour it afterwards. */
export function safe(text: string): string {
  return text.replace(
    STEERING,
    (character) => ({ '\n': '\\n', '\r': '\\r', '\t': '\\t' })[character] ?? escaped(character),
  );
}

/** The same for a text whose line breaks are meant. */
export function safeLines(text: string): string {
  return text.split('\n').map(safe).join('\n');
}

/** Writes a line to standard output as it is. */
export function print(line = ''): void {
  process.stdout.write(`${line}\n`);
}

/** Writes JSON to standard output. It parses to the same value, and is safe to look at. */
export function printJson(value: unknown): void {
  print(
    JSON.stringify(value, undefined, 2).replace(STEERING, (character) =>
      character === '\n' ? character : escaped(character),
    ),
  );
}

/** Writes plain text to standard error, made safe. */
export function warn(text: string): void {
  process.stderr.write(`${safeLines(text)}\n`);
}
