// The one table of what exporters' metrics mean. Files and OTLP are read by it, and Prometheus's
// queries are written from it. Names are as Prometheus shows them, and match in any spelling of their
// separators and unit: `http_server_duration_milliseconds` is also OTLP's `http.server.duration`.

/** A label, and a pattern for its whole value in any letter case. It suits both JavaScript and RE2. */
export type Matcher = readonly [label: string, pattern: string];

/** One thing that is measured. An exporter's signals of one kind add up, as HTTP and gRPC requests do. */
export interface Signal {
  /** `requests` gives workload, errors and latency, from a counter or a histogram of durations. */
  kind: string;
  /** Its spellings, best first. A process that exports several is read by the best one. */
  names: string[];
  /** Further spellings, with hyphens and without unit or suffix. */
  pattern?: RegExp;
  /** The value of the label that picks it from a metric of several things. */
  variant?: readonly [label: string, value: string];
  /** The counter that it is a share of. */
  divisor?: string;
  /** A request has failed if any of these matches. */
  failed?: Matcher[];
}

export interface Exporter {
  name: string;
  /** The preset that it is part of, where that is not its own name. */
  preset?: string;
  /** Labels that name the service, best first. */
  service: string[];
  namespaceLabel?: string;
  /** Labels that give the namespace of the service, best first, where the scrape's own is another's. */
  placedBy?: string[];
  /** Its series are known by this label, since their names could be anyone's. */
  sign?: string;
  /** Its other metrics, which keep their names but share its labels. */
  family?: RegExp;
  /** Whether it describes containers and workloads from outside, so that series can repeat each other. */
  isKubernetes?: boolean;
  /** A series that has one of these labels counts only if it matches. */
  only?: Matcher[];
  except?: Matcher[];
  signals: Signal[];
  /** Counters whose labels say who calls whom. */
  calls?: {
    names: string[];
    caller: string;
    callee: string;
    /** As `placedBy`, for each of them. */
    callerPlacedBy: string[];
    calleePlacedBy: string[];
  };
}

const SERVER_ERROR = '5..|(status_code_|server_)?error';
/** The statuses that OpenTelemetry counts against a gRPC server. The rest are the caller's doing. */
const GRPC_NUMBER = '2|4|1[2-5]';
const GRPC_NAME = 'unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss';
const GRPC_ERROR = `${GRPC_NUMBER}|${GRPC_NAME}`;
/** Set only on a failure. A status of 4xx is the caller's. */
const ERROR_TYPE: Matcher = ['error_type', '[^4].*'];

const each = (pattern: string, ...labels: string[]): Matcher[] => labels.map((l) => [l, pattern]);

const HTTP_FAILED = [
  ERROR_TYPE,
  ...each(SERVER_ERROR, 'status', 'code', 'status_code', 'outcome', 'response_code'),
  ...each('5..', 'http_status', 'http_status_code', 'http_response_status_code'),
];
const GRPC_FAILED = [
  ...each(GRPC_NUMBER, 'rpc_grpc_status_code'),
  ...each(GRPC_NAME, 'rpc_connect_rpc_error_code'),
  ...each(GRPC_ERROR, 'rpc_response_status_code', 'grpc_code', 'grpc_status'),
];

/** For a metric that the table does not have, such as a team's own `requests`. */
export const ANY_FAILED: Matcher[] = [...HTTP_FAILED, ...GRPC_FAILED];

const WORKLOAD_NAMESPACE = ['exported_namespace', 'namespace', 'k8s_namespace_name'];
const SIDECARS = 'POD|(istio|linkerd)-(proxy|init)';
const SERVED_SPANS: Matcher = ['span_kind', '(SPAN_KIND_)?(SERVER|CONSUMER)'];

const istioRequests: Signal = {
  kind: 'requests',
  names: ['istio_requests_total', 'istio_request_duration_milliseconds'],
  failed: [
    ['response_code', '5..'],
    ['grpc_response_status', GRPC_ERROR],
  ],
};

const spanRequests = (...names: string[]): Signal => ({
  kind: 'requests',
  names,
  failed: [['status_code', SERVER_ERROR]],
});

const sideNamespace = (side: string): string[] => [`${side}_k8s_namespace_name`];

const serviceGraph = (prefix: string): Omit<Exporter, 'name'> => ({
  preset: 'service-graph',
  service: ['server'],
  placedBy: sideNamespace('server'),
  only: [['server', '.+']],
  except: [['server', 'unknown']],
  signals: [
    {
      kind: 'requests',
      names: [`${prefix}request_total`, `${prefix}request_server_seconds`],
      failed: [['failed', 'true']],
    },
    { kind: 'error', names: [`${prefix}request_failed_total`] },
  ],
  calls: {
    names: [`${prefix}request_total`],
    caller: 'client',
    callee: 'server',
    callerPlacedBy: sideNamespace('client'),
    calleePlacedBy: sideNamespace('server'),
  },
});

const limit = (kind: string, resource: string): Signal => ({
  kind,
  names: ['kube_pod_container_resource_limits'],
  variant: ['resource', resource],
});

/** Best first. Where several give one kind of a service, the best that has a value counts. */
export const EXPORTERS: Exporter[] = [
  {
    name: 'cadvisor',
    service: ['pod', 'pod_name', 'container_label_com_docker_compose_service', 'name'],
    namespaceLabel: 'namespace',
    placedBy: WORKLOAD_NAMESPACE,
    family: /^container-/,
    isKubernetes: true,
    // With no container, a series is the whole pod's.
    only: each('.+', 'pod', 'container'),
    except: each(SIDECARS, 'container', 'container_name'),
    signals: [
      { kind: 'cpu', names: ['container_cpu_usage_seconds_total'] },
      {
        kind: 'mem',
        names: ['container_memory_working_set_bytes', 'container_memory_usage_bytes'],
      },
      {
        kind: 'throttling',
        names: ['container_cpu_cfs_throttled_periods_total'],
        divisor: 'container_cpu_cfs_periods_total',
      },
      { kind: 'diskio', names: ['container_fs_reads_bytes_total'] },
      { kind: 'diskio', names: ['container_fs_writes_bytes_total'] },
      { kind: 'socket', names: ['container_sockets'] },
      { kind: 'mem-limit', names: ['container_spec_memory_limit_bytes'] },
    ],
  },
  {
    name: 'kubeletstats',
    service: [
      'service_name',
      ...['deployment', 'statefulset', 'daemonset', 'cronjob', 'pod'].map((o) => `k8s_${o}_name`),
    ],
    namespaceLabel: 'k8s_namespace_name',
    placedBy: ['k8s_namespace_name'],
    family: /^(container|k8s-(pod|container))-/,
    isKubernetes: true,
    only: [['k8s_pod_name', '.+']],
    except: [['k8s_container_name', SIDECARS]],
    signals: [
      {
        kind: 'cpu',
        // `utilization` is the old name of `usage`, and is in cores too.
        names: ['container', 'k8s_pod'].flatMap((of) =>
          ['time_seconds_total', 'usage', 'utilization_ratio'].map((end) => `${of}_cpu_${end}`),
        ),
      },
      {
        kind: 'mem',
        names: ['working_set', 'usage'].flatMap((what) =>
          ['container', 'k8s_pod'].map((of) => `${of}_memory_${what}_bytes`),
        ),
      },
      { kind: 'cpu-limit', names: ['k8s_container_cpu_limit'] },
      { kind: 'mem-limit', names: ['k8s_container_memory_limit_bytes'] },
    ],
  },
  {
    name: 'kube-state-metrics',
    // A scrape that does not honour labels renames those that clash with its own.
    service: [
      'deployment',
      'statefulset',
      'daemonset',
      'cronjob',
      'job_name',
      'replicaset',
      'horizontalpodautoscaler',
      'exported_pod',
      'pod',
    ],
    namespaceLabel: 'namespace',
    placedBy: WORKLOAD_NAMESPACE,
    family:
      /^kube-(pod|deployment|statefulset|daemonset|cronjob|job|replicaset|horizontalpodautoscaler)-/,
    isKubernetes: true,
    except: each(SIDECARS, 'container', 'exported_container'),
    signals: [
      {
        kind: 'replicas',
        names: [
          'kube_deployment_status_replicas_available',
          'kube_statefulset_status_replicas_available',
          'kube_statefulset_status_replicas_ready',
          'kube_daemonset_status_number_available',
        ],
      },
      { kind: 'restarts', names: ['kube_pod_container_status_restarts_total'] },
      limit('cpu-limit', 'cpu'),
      limit('mem-limit', 'memory'),
    ],
  },
  {
    // OpenTelemetry's SDKs, Micrometer, prom-client, and Prometheus' other client libraries.
    name: 'application',
    service: ['service_name', 'exported_job', 'service', 'app', 'application', 'job'],
    namespaceLabel: 'namespace',
    signals: [
      {
        kind: 'requests',
        names: [
          'http_server_request_duration_seconds',
          'http_server_duration_milliseconds',
          'http_server_requests_seconds',
          'http_requests_total',
          'http_request_duration_seconds',
          'http_request_duration_ms',
        ],
        pattern:
          /^(http-)?(server-)?(requests?-)?(latency|duration)$|^(?!.*(client|outgoing|outbound|upstream)).+-http-request(s|s?-duration)$/,
        failed: HTTP_FAILED,
      },
      {
        kind: 'requests',
        names: [
          'rpc_server_call_duration_seconds',
          'rpc_server_duration_milliseconds',
          'grpc_server_call_duration_seconds',
          'grpc_server_processing_duration_seconds',
          'grpc_server_handled_total',
          'grpc_server_handling_seconds',
        ],
        pattern: /^g?rpc-(server-)?(requests?-)?(latency|duration)$/,
        failed: [
          ERROR_TYPE,
          ...GRPC_FAILED,
          ...each(`${GRPC_ERROR}|5..|error`, 'statusCode', 'code', 'status'),
        ],
      },
      {
        kind: 'requests',
        names: [
          'messaging_process_duration_seconds',
          'messaging_deliver_duration_seconds',
          'messaging_process_messages_total',
          'messaging_client_consumed_messages_total',
          'messaging_receive_messages_total',
        ],
        failed: [ERROR_TYPE],
      },
      {
        kind: 'cpu',
        names: [
          'process_cpu_seconds_total',
          'process_cpu_time_seconds_total',
          'process_cpu_time_ns_total',
          'jvm_cpu_time_seconds_total',
          'dotnet_process_cpu_time_seconds_total',
          'process_runtime_cpython_cpu_time_seconds_total',
        ],
      },
      {
        kind: 'mem',
        names: [
          'process_resident_memory_bytes',
          'process_memory_usage_bytes',
          'dotnet_process_memory_working_set_bytes',
          'jvm_memory_used_bytes',
          'process_runtime_jvm_memory_usage_bytes',
        ],
      },
    ],
  },
  {
    // Both proxies report a request, so the server's alone counts.
    name: 'istio',
    service: ['destination_workload'],
    namespaceLabel: 'destination_workload_namespace',
    placedBy: ['destination_workload_namespace'],
    family: /^istio-/,
    only: [['reporter', 'destination|waypoint']],
    except: [['destination_workload', 'unknown']],
    signals: [istioRequests],
    calls: {
      names: ['istio_requests_total', 'istio_tcp_sent_bytes_total'],
      caller: 'source_workload',
      callee: 'destination_workload',
      callerPlacedBy: ['source_workload_namespace'],
      calleePlacedBy: ['destination_workload_namespace'],
    },
  },
  {
    // A gateway reports only as a client.
    name: 'istio-gateway',
    preset: 'istio',
    service: ['source_workload'],
    namespaceLabel: 'destination_workload_namespace',
    placedBy: ['source_workload_namespace'],
    sign: 'source_workload',
    only: [
      ['reporter', 'source'],
      ['source_workload', '.*(ingress|gateway).*'],
    ],
    signals: [istioRequests],
  },
  {
    // With no healthy pod, a service has no proxy to report its requests, and only its callers do.
    name: 'istio-unreached',
    preset: 'istio',
    service: ['destination_service_name'],
    namespaceLabel: 'destination_service_namespace',
    placedBy: ['destination_service_namespace'],
    sign: 'destination_service_name',
    only: [
      ['reporter', 'source'],
      ['destination_workload', 'unknown'],
      ['response_flags', '.*UH.*'],
    ],
    signals: [istioRequests],
  },
  {
    name: 'linkerd',
    service: ['deployment', 'statefulset', 'daemonset', 'cronjob', 'pod'],
    namespaceLabel: 'namespace',
    placedBy: ['namespace'],
    sign: 'direction',
    only: [['direction', 'inbound']],
    // The proxy's own port, which is scraped and probed.
    except: [['target_port', '4191']],
    signals: [
      {
        kind: 'requests',
        names: ['response_total', 'response_latency_ms', 'request_total'],
        failed: [['classification', 'failure']],
      },
    ],
    calls: {
      names: ['response_total'],
      caller: 'deployment',
      callee: 'dst_deployment',
      callerPlacedBy: ['namespace'],
      calleePlacedBy: ['dst_namespace'],
    },
  },
  {
    // The Collector's connector, then Tempo's generator.
    name: 'span-metrics',
    service: ['service_name', 'service'],
    placedBy: ['k8s_namespace_name'],
    only: [SERVED_SPANS],
    signals: [
      spanRequests(
        'traces_span_metrics_calls_total',
        'traces_span_metrics_duration_milliseconds',
        'traces_span_metrics_duration_seconds',
        'traces_spanmetrics_calls_total',
        'traces_spanmetrics_latency',
      ),
    ],
  },
  {
    name: 'bare-span-metrics',
    preset: 'span-metrics',
    service: ['service_name', 'service'],
    placedBy: ['k8s_namespace_name'],
    sign: 'span_kind',
    only: [SERVED_SPANS],
    signals: [
      spanRequests(
        'calls_total',
        'duration_milliseconds',
        'duration_seconds',
        'latency_milliseconds',
      ),
    ],
  },
  {
    name: 'service-graph',
    family: /^traces-service-graph-/,
    ...serviceGraph('traces_service_graph_'),
  },
  { name: 'bare-service-graph', sign: 'client', ...serviceGraph('') },
];

/** Labels that tell one process or pod of a service from another. */
export const REPLICA_LABELS = ['instance', 'exported_instance', 'pod', 'k8s_pod_name'];

/**
 * Labels that tell apart what a Kubernetes exporter measures. Series that agree in all of them are
 * one thing seen twice: scraped by two jobs, or a container beside the one that it replaced.
 */
export const OBJECT_LABELS = [
  'cluster',
  'namespace',
  'exported_namespace',
  'k8s_namespace_name',
  'container',
  'container_name',
  'exported_container',
  'k8s_container_name',
  'device',
];
