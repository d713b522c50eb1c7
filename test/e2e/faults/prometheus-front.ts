import { fetchText } from '../../cluster/host/http';
import { Recorder } from '../../support/recorder';

/** A dropped connection, no answer at all, or this body. */
export type Misbehaviour = 'down' | 'slow' | { readonly body: string };

/** Passes queries on to the real Prometheus, except those about a namespace for which it is told to misbehave. */
export class PrometheusFront {
  static async start(prometheusUrl: string): Promise<PrometheusFront> {
    return new PrometheusFront(await Recorder.start(), prometheusUrl);
  }

  readonly faults = new Map<string, Misbehaviour>();

  private constructor(
    readonly server: Recorder,
    prometheusUrl: string,
  ) {
    server.on('/api/v1/query', async ({ headers, path, text }) => {
      const [, fault] = [...this.faults].find(([namespace]) => text.includes(namespace)) ?? [];
      if (fault === 'down') throw new Error('the connection is dropped');
      if (fault === 'slow') return new Promise(() => {});
      return [
        200,
        fault?.body ??
          (await fetchText(prometheusUrl + path, {
            method: 'POST',
            headers: { 'content-type': headers['content-type'] },
            body: text,
          })),
      ];
    });
  }
}
