import { readFileSync } from 'node:fs';
import { Agent, type RequestOptions } from 'node:https';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { KubeConfig } from '@kubernetes/client-node';

/** How long the client library keeps a token before it reads the file again. */
const TOKEN_CACHE_MILLIS = 61_000;
/** The library reads the certificates from disk each time that it is asked. */
const OPTIONS_CACHE_MILLIS = 5000;
const IDLE_MILLIS = 30_000;

/** How to reach the API server. The client library supplies the address, certificates and fresh credentials. */
export class Access {
  private known?: { readonly options: RequestOptions; readonly until: number };
  private pool?: { readonly certificates: SecureContextOptions; readonly agent: Agent };
  private unauthorizedAt = -Infinity;

  constructor(private readonly config: KubeConfig) {}

  public get server(): string {
    const cluster = this.config.getCurrentCluster();
    if (!cluster) throw new Error('the kubeconfig names no cluster');
    return cluster.server.replace(/\/$/, '');
  }

  public async options(): Promise<RequestOptions> {
    if (!this.known || Date.now() > this.known.until) {
      this.known = { options: await this.read(), until: Date.now() + OPTIONS_CACHE_MILLIS };
    }
    const { options } = this.known;
    const { tokenFile } =
      (this.config.getCurrentUser()?.authProvider as { config?: { tokenFile?: string } } | undefined)?.config ?? {};
    if (!tokenFile || Date.now() - this.unauthorizedAt > TOKEN_CACHE_MILLIS) return options;
    return { ...options, headers: { ...options.headers, Authorization: `Bearer ${readFileSync(tokenFile, 'utf8')}` } };
  }

  /** Notes that the API server has refused the credentials. */
  public unauthorized(): void {
    this.unauthorizedAt = Date.now();
    this.known = undefined;
  }

  private async read(): Promise<RequestOptions> {
    const fresh: RequestOptions = { headers: {} };
    await this.config.applyToHTTPSOptions(fresh);
    if (this.config.getCurrentCluster()?.proxyUrl || !/^https:/i.test(this.server)) return fresh;
    // The library's own agent keeps no connection. And certificates among a request's options would be copied into its
    // key in the pool.
    const { ca, cert, key, pfx, passphrase, ...rest } = fresh;
    const certificates = { ca, cert, key, pfx, passphrase };
    if (!this.pool || !isDeepStrictEqual(this.pool.certificates, certificates)) {
      const secureContext = createSecureContext(certificates);
      this.pool = { certificates, agent: new Agent({ keepAlive: true, timeout: IDLE_MILLIS, secureContext }) };
    }
    return { ...rest, agent: this.pool.agent };
  }
}
