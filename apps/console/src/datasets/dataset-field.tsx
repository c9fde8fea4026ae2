import type { DatasetSummary } from '@forewarn/contracts';
import { NativeSelect, type NativeSelectProps } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useApi } from '../session/queries.ts';

export const refOf = ({ name, version }: DatasetSummary): string => `${name}@${version}`;

interface DatasetFieldProps extends Pick<NativeSelectProps, 'label' | 'description'> {
  /** What leaving it empty means. */
  usual: string;
  first?: string | null;
}

/** A form's field `dataset`: a name, for its latest version, or one version. */
export function DatasetField({ usual, first, ...props }: DatasetFieldProps): ReactNode {
  const datasets = useApi('listDatasets', []).data ?? [];
  const [value, setValue] = useState(first ?? '');
  const refs = [...datasets.flatMap((one) => [one.name, refOf(one)]), ...(first ? [first] : [])];
  return (
    <NativeSelect
      name="dataset"
      {...props}
      data={[
        { value: '', label: usual },
        ...[...new Set(refs)].map((ref) => ({
          value: ref,
          label: ref.includes('@') ? ref : `${ref}, the latest version`,
        })),
      ]}
      value={value}
      onChange={(event) => setValue(event.currentTarget.value)}
    />
  );
}
