/** The variables that secure the way to Temporal, under the names that Temporal's own CLI and SDKs read. */

/** Each piece of PEM has a variable for its file and one for its text. The second pair is the older CLI's. */
export const PEM_VARIABLES = {
  certificate: [
    ...['TEMPORAL_TLS_CLIENT_CERT_PATH', 'TEMPORAL_TLS_CLIENT_CERT_DATA'],
    ...['TEMPORAL_TLS_CERT', 'TEMPORAL_TLS_CERT_DATA'],
  ],
  key: [
    ...['TEMPORAL_TLS_CLIENT_KEY_PATH', 'TEMPORAL_TLS_CLIENT_KEY_DATA'],
    ...['TEMPORAL_TLS_KEY', 'TEMPORAL_TLS_KEY_DATA'],
  ],
  authority: [
    ...['TEMPORAL_TLS_SERVER_CA_CERT_PATH', 'TEMPORAL_TLS_SERVER_CA_CERT_DATA'],
    ...['TEMPORAL_TLS_CA', 'TEMPORAL_TLS_CA_DATA'],
  ],
} as const;

const OF_PEM = Object.values(PEM_VARIABLES).flat();

export const SECURITY_VARIABLES = ['TEMPORAL_API_KEY', 'TEMPORAL_TLS', 'TEMPORAL_TLS_SERVER_NAME', ...OF_PEM] as const;
export type SecurityVariables = Partial<Record<(typeof SECURITY_VARIABLES)[number], string>>;

/** Text in a variable that is meant for a path counts as text, so that a key never becomes part of a file's name. */
export const namesFile = (variable: string, value: string): boolean =>
  !variable.endsWith('_DATA') && !value.includes('-----');

/** The variables that name files, with each path passed through `resolve`. */
export function resolvedPemFiles(given: SecurityVariables, resolve: (path: string) => string): SecurityVariables {
  return Object.fromEntries(
    OF_PEM.flatMap((name) => (given[name] && namesFile(name, given[name]) ? [[name, resolve(given[name])]] : [])),
  );
}
