import { withBasePath, withQuery } from './paths';

export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    /** 0 when Cachescope itself did not answer. */
    readonly status: number,
    readonly code: string,
    message: string,
    /** The other fields of the API's error object. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

/** The messages of a refused form, by the path of each field. */
export function fieldErrors(error: Error | null): Record<string, string> {
  return (error instanceof ApiError && (error.details.fields as Record<string, string> | undefined)) || {};
}

export interface ApiOptions {
  /** POST when there is a body, else GET. */
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  body?: object;
  signal?: AbortSignal;
}

function goToSignIn(): void {
  const page = location.pathname.slice(withBasePath('').length) || '/';
  location.assign(withBasePath(withQuery('/sign-in', { next: page + location.search })));
}

/** Calls a path such as `/api/v1/targets` and returns its JSON, or throws an `ApiError`. */
export async function api<T = unknown>(path: string, { method, body, signal }: ApiOptions = {}): Promise<T> {
  const response = await fetch(withBasePath(path), {
    method: method ?? (body ? 'POST' : 'GET'),
    headers: body && { 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
    signal,
  }).catch((error: unknown) => {
    if (signal?.aborted) throw error;
    throw new ApiError(0, 'unreachable', 'Cachescope is not answering. Check that it is still running.');
  });
  if (response.status === 204) return null as T;
  const json = await response.json().catch(() => undefined);
  if (response.ok && json !== undefined) return json;

  const {
    code = 'failed',
    message = `Cachescope gave an unreadable answer (HTTP ${response.status}). Its log may say why.`,
    ...details
  } = json?.error ?? {};
  if (code === 'unauthorized') goToSignIn();
  throw new ApiError(response.status, code, message, details);
}
