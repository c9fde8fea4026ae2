import { useParams, useSearchParams } from 'react-router';

/** A part of a view that lives in the URL's query. Setting it to null drops it. */
export function useQueryParam(name: string): [string | null, (value: string | null) => void] {
  const change = useQueryChange();
  return [useSearchParams()[0].get(name), (value) => change({ [name]: value })];
}

/** Changes several parts of the query at once. */
export function useQueryChange(): (parts: Record<string, string | null>) => void {
  const [, setQuery] = useSearchParams();
  return (parts) => {
    const query = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(parts))
      if (value === null) query.delete(name);
      else query.set(name, value);
    setQuery(query, { replace: true, preventScrollReset: true });
  };
}

/** One of `choices`, by default the first. */
export function useQueryChoice<T extends string>(
  name: string,
  choices: readonly T[],
): [T, (choice: string | null) => void] {
  const [given, set] = useQueryParam(name);
  return [choices.find((choice) => choice === given) ?? choices[0]!, set];
}

/** A part of the route's path. */
export const usePathParam = (name: string): string => useParams()[name]!;

/** A time in the query, as ISO 8601. What is no time counts as absent. */
export function useQueryTime(name: string): string | undefined {
  const ms = Date.parse(useQueryParam(name)[0] ?? '');
  return ms > 0 ? new Date(ms).toISOString() : undefined;
}
