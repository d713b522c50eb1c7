interface Terminal {
  readonly rows?: number;
  write(text: string): unknown;
}

const CSI = '\u001b[';

/**
 * Draws a picture over the last one, and leaves what stood above it. It sets no mode that Ctrl-C would have to undo.
 */
export class Screen {
  private shown: readonly string[] = [];

  constructor(private readonly terminal: Terminal) {}

  public draw(picture: readonly string[]): void {
    // The cursor cannot go back to a line that has scrolled away.
    const room = Math.max(2, (this.terminal.rows || Infinity) - 1);
    const lines =
      picture.length > room ? [...picture.slice(0, room - 1), `(${picture.length - room + 1} more lines)`] : picture;
    if (lines.join('\n') === this.shown.join('\n')) return;
    const up = this.shown.length > 0 ? `${CSI}${this.shown.length}A\r` : '';
    // Wrapping is off meanwhile, so that a line with wide characters still takes one row.
    this.terminal.write(`${CSI}?7l${up}${lines.map((line) => `${CSI}2K${line}\n`).join('')}${CSI}J${CSI}?7h`);
    this.shown = lines;
  }

  /** For after a resize, when the terminal has broken the old lines in its own way. */
  public clear(): void {
    this.terminal.write(`${CSI}H${CSI}J`);
    this.shown = [];
  }
}
