import { RefusedError, type Client } from '@forewarn/client';
import { mayUse, type Scope } from '@forewarn/contracts';
import {
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import { api, forgetSession } from './session.ts';

const USUAL_POLL_MS = 5000;
const BUSY_POLL_MS = 1500;
/** A read that hangs is given up, so that the next one can be made. */
const READ_TIMEOUT_MS = 30_000;
/** What is read only once may take the server a while, as a replay does. */
const FIXED_READ_TIMEOUT_MS = 300_000;

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error) {
      if (error instanceof RefusedError && error.problem.status === 401) forgetSession();
    },
  }),
  defaultOptions: {
    // A server on this machine is in reach even when the browser thinks that it is offline.
    queries: { networkMode: 'always', retry: false, refetchInterval: USUAL_POLL_MS },
    mutations: { networkMode: 'always' },
  },
});

type Reply<Call extends keyof Client> = Awaited<ReturnType<Client[Call]>>;
type Options<T> = Omit<UseQueryOptions<T>, 'queryKey' | 'queryFn'>;

/** For what never changes once it exists. */
export const FIXED = { staleTime: 'static', refetchInterval: false } as const;

/** Asks often while `isBusy`, which is given nothing before the first reply. */
export const pollWhile = <T>(isBusy: (data: T) => boolean): Options<T> => ({
  refetchInterval: ({ state }) => (state.data && isBusy(state.data) ? BUSY_POLL_MS : USUAL_POLL_MS),
});

/** Every query is made with this, so that none waits for ever. */
export function readQuery<T>(
  queryKey: unknown[],
  read: (client: Client) => Promise<T>,
  options?: Options<T>,
): UseQueryOptions<T> {
  const timeoutMs = options?.staleTime === 'static' ? FIXED_READ_TIMEOUT_MS : READ_TIMEOUT_MS;
  return {
    queryKey,
    queryFn: () => read(api({ signal: AbortSignal.timeout(timeoutMs) })),
    ...options,
  };
}

export const apiQuery = <Call extends keyof Client>(
  call: Call,
  args: Parameters<Client[Call]>,
  options?: Options<Reply<Call>>,
): UseQueryOptions<Reply<Call>> =>
  readQuery([call, ...args], (client) => Reflect.apply(client[call], undefined, args), options);

/** A reading call of the typed client, kept fresh while it is on screen. */
export const useApi = <Call extends keyof Client>(
  call: Call,
  args: Parameters<Client[Call]>,
  options?: Options<Reply<Call>>,
): UseQueryResult<Reply<Call>> => useQuery(apiQuery(call, args, options));

/** A call that changes something. Refused or not, what is on screen is then read again. */
export const useChange = <T, Input = void>(
  change: (client: Client, input: Input) => Promise<T>,
  onDone?: (result: T) => void,
): UseMutationResult<T, Error, Input> =>
  useMutation({
    mutationFn: (input: Input) => change(api(), input),
    onSuccess: onDone,
    onSettled: () => void queryClient.invalidateQueries(),
  });

export function useMay(scope: Scope): boolean {
  const { data } = useApi('getCaller', [], { refetchInterval: false, refetchOnMount: false });
  return data !== undefined && mayUse(data, scope);
}
