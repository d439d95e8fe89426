const TIMEOUT_MS = 30_000;

let space: string | undefined;

/** Every later request is served in this space. It is set once, before any page is shown. */
export function enterSpace(name: string): void {
  space = name;
}

/** The address of a route under /v1, in the space that the dashboard shows. */
export const apiAddress = (path: string): string => withQuery(`/v1${path}`, { space });

/** `status` is zero if no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** Calls a route under /v1. A Blob is sent as it is, and any other body as JSON. */
export async function request<T = void>(
  method: Method,
  path: string,
  body?: object,
  timeoutMs = TIMEOUT_MS,
): Promise<T> {
  const response = await fetch(apiAddress(path), {
    method,
    body: body instanceof Blob ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => {
    throw new ApiError(0, 'Super-agent is not answering. Check that it is running, then try again.');
  });
  const answer: unknown = response.headers.get('content-type')?.includes('json') ? await response.json() : undefined;
  if (response.ok) return answer as T;
  const { detail = `The server answered ${response.status}. Try again.` } = (answer ?? {}) as { detail?: string };
  throw new ApiError(response.status, detail);
}

/** Leaves out what is empty. */
export function withQuery(path: string, values: Record<string, string | number | boolean | null | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length === 0 ? path : `${path}${path.includes('?') ? '&' : '?'}${new URLSearchParams(given).toString()}`;
}

/** For a message's `id`. Browsers keep `randomUUID` from pages that are served over plain HTTP. */
export const newKey = (): string => crypto.getRandomValues(new Uint32Array(3)).join('-');
