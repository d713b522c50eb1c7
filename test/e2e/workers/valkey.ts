// As much of Valkey's protocol as a queue of plain words needs.
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';

export const VALKEY_PORT = 16380;

/** One connection, for one command at a time. */
export class Valkey {
  private readonly socket: Socket;
  private readonly lines: AsyncIterator<string>;

  constructor(host: string) {
    this.socket = connect({ host, port: VALKEY_PORT, noDelay: true });
    this.lines = createInterface({ input: this.socket, crlfDelay: Infinity })[Symbol.asyncIterator]();
  }

  /** Returns the words of the reply, which are none if it is null. */
  call(...command: (string | number)[]): Promise<string[]> {
    this.socket.write(`${command.join(' ')}\r\n`);
    return this.read();
  }

  close(): void {
    this.socket.destroy();
  }

  private async read(): Promise<string[]> {
    const line = await this.line();
    const [type, rest] = [line[0], line.slice(1)];
    if (type === '-') throw new Error(rest);
    if (type === '$') return rest === '-1' ? [] : [await this.line()];
    if (type !== '*') return [rest];
    const words: string[] = [];
    for (let i = 0; i < Number(rest); i++) words.push(...(await this.read()));
    return words;
  }

  private async line(): Promise<string> {
    const { value, done } = await this.lines.next();
    if (done) throw new Error('Valkey has closed the connection');
    return value;
  }
}
