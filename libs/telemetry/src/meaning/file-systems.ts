// The metrics that say how full a file system is. A service may have several of different sizes, so
// its `disk` is the share in use of the fullest, and its `disk-limit` is 1.
import { parseMetricName, type MetricName } from './metric-names.ts';

export type FileSystemPart = 'size' | 'used' | 'free';

const NAMES: Partial<Record<FileSystemPart, string>>[] = [
  { size: 'node_filesystem_size_bytes', free: 'node_filesystem_avail_bytes' },
  { size: 'kubelet_volume_stats_capacity_bytes', used: 'kubelet_volume_stats_used_bytes' },
  { size: 'container_fs_limit_bytes', used: 'container_fs_usage_bytes' },
  { size: 'k8s_volume_capacity_bytes', free: 'k8s_volume_available_bytes' },
  { size: 'k8s_pod_filesystem_capacity_bytes', used: 'k8s_pod_filesystem_usage_bytes' },
  { size: 'container_filesystem_capacity_bytes', used: 'container_filesystem_usage_bytes' },
  // Micrometer.
  { size: 'disk_total_bytes', free: 'disk_free_bytes' },
];

const BY_NAME = new Map(
  NAMES.flatMap((names, signal) =>
    Object.entries(names).map(([part, name]) => [
      parseMetricName(name).base,
      { signal, part: part as FileSystemPart },
    ]),
  ),
);

/** `signal` is the same for the metrics that belong together. */
export const fileSystemPartOf = ({
  base,
  whole,
}: MetricName): { signal: number; part: FileSystemPart } | undefined =>
  BY_NAME.get(base) ?? BY_NAME.get(whole);

/** An image is full by nature. */
export const isImage = (type: string | undefined): boolean =>
  type !== undefined && /^(squashfs|iso9660|erofs|udf|fuse\.snapfuse)$/.test(type);
