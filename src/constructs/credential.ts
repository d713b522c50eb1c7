import { CredentialSpec, SecretKey } from '../release/api/settings';

/** Who may use a credential. */
export interface CredentialScope {
  /**
   * The namespaces whose releases may use it. A call that needs it for a release elsewhere fails, and is never sent.
   *
   * @default - every namespace that the controller watches
   */
  readonly namespaces?: string[];
}

/** Where a credential's value is. */
export interface CredentialOptions extends CredentialScope {
  /** The name of a Secret in the controller's namespace. */
  readonly secretName: string;

  /**
   * The key in that Secret.
   *
   * @default - "token" for a bearer token or a header, "ca.crt" for a certificate authority, "url" for a secret URL
   */
  readonly key?: string;
}

/** Where a user name and a password are. */
export interface BasicAuthOptions extends CredentialScope {
  /** The name of a Secret in the controller's namespace. */
  readonly secretName: string;

  /**
   * The key of the user name.
   *
   * @default "username"
   */
  readonly usernameKey?: string;

  /**
   * The key of the password.
   *
   * @default "password"
   */
  readonly passwordKey?: string;
}

/**
 * Something from a Secret that the controller uses when it calls Prometheus, a hook, an alert or a JSON endpoint.
 *
 * It is used for the URLs under its prefix and for no others: the same scheme, host and port, and whole path segments.
 * Where two would set the same thing, the longer prefix wins, and then the one that names the release's namespace.
 */
export class Credential {
  /**
   * Sends `Authorization: Bearer` and a token.
   *
   * @param urlPrefix Where it is sent, such as `https://gates.example.com/shop`.
   * @param options Where the token is.
   */
  public static bearerToken(urlPrefix: string, options: CredentialOptions): Credential {
    return new Credential({ kind: 'bearer', prefix: urlPrefix, value: keyOf(options, 'token') }, options);
  }

  /**
   * Sends `Authorization: Basic` with a user name and a password.
   *
   * @param urlPrefix Where they are sent.
   * @param options Where they are.
   */
  public static basicAuth(urlPrefix: string, options: BasicAuthOptions): Credential {
    const { secretName: secret, usernameKey = 'username', passwordKey = 'password' } = options;
    const keys = { username: { secret, key: usernameKey }, value: { secret, key: passwordKey } };
    return new Credential({ kind: 'basic', prefix: urlPrefix, ...keys }, options);
  }

  /**
   * Sends a header with a secret value.
   *
   * @param urlPrefix Where it is sent.
   * @param header The header's name, such as `X-Api-Key`.
   * @param options Where the value is.
   */
  public static header(urlPrefix: string, header: string, options: CredentialOptions): Credential {
    return new Credential({ kind: 'header', prefix: urlPrefix, header, value: keyOf(options, 'token') }, options);
  }

  /**
   * Trusts a private certificate authority in place of the public ones.
   *
   * @param urlPrefix Where it is trusted. It starts with `https://`.
   * @param options Where its certificates are, in PEM.
   */
  public static certificateAuthority(urlPrefix: string, options: CredentialOptions): Credential {
    return new Credential({ kind: 'ca', prefix: urlPrefix, value: keyOf(options, 'ca.crt') }, options);
  }

  /**
   * A webhook's address that is itself the secret, as with Slack and Teams. Only alerts are posted to it.
   *
   * @param name What `Alert.slack` and `Alert.teams` call it: lower-case letters, digits and "-".
   * @param options Where the address is.
   */
  public static secretUrl(name: string, options: CredentialOptions): Credential {
    return new Credential({ kind: 'url', name, value: keyOf(options, 'url') }, options);
  }

  /** @internal */
  public readonly _spec: CredentialSpec;

  private constructor(spec: CredentialSpec, { namespaces }: CredentialScope) {
    this._spec = { ...spec, namespaces };
  }
}

function keyOf({ secretName, key }: CredentialOptions, usual: string): SecretKey {
  return { secret: secretName, key: key ?? usual };
}
