// Series as each exporter writes them, each as its labels and its values at 0 and 15 s.

type Series = [labels: object, first: number, second: number];

export const counter = (__name__: string, labels: object, perSecond: number): Series => [
  { __name__, ...labels },
  0,
  15 * perSecond,
];
export const gauge = (__name__: string, labels: object, value: number): Series => [
  { __name__, ...labels },
  value,
  value,
];
/** Requests that all take 0.1 to 0.2 s, in a unit of which `perSecond` make a second. */
const histogram = (name: string, labels: object, rate: number, perSecond = 1): Series[] => [
  counter(`${name}_bucket`, { ...labels, le: `${0.1 * perSecond}` }, 0),
  counter(`${name}_bucket`, { ...labels, le: `${0.2 * perSecond}` }, rate),
  counter(`${name}_bucket`, { ...labels, le: '+Inf' }, rate),
  counter(`${name}_count`, labels, rate),
  counter(`${name}_sum`, labels, 0.15 * rate * perSecond),
];
const LATENCY = { 'web/latency-50': 0.15, 'web/latency-90': 0.19, 'web/latency-99': 0.199 };
const requests = (workload: number, error: number) => ({
  'web/workload': workload,
  'web/error': error,
});

export const web = { job: 'web', instance: 'a' };
export const [podA, podB] = ['web-5f55b6cf68-qmx8k', 'web-5f55b6cf68-jpzbd'];
export const MEMORY = 'container_memory_working_set_bytes';
export const kubelet = (pod: string, container: string, id = `/${pod}/${container}`) => ({
  job: 'kubelet',
  service: 'kubelet',
  pod,
  container,
  id,
});
const state = { job: 'kube-state-metrics', service: 'kube-state-metrics', pod: 'ksm-0' };
const istio = { destination_workload: 'web', source_workload: 'shop', app: 'other' };

/** A name, the series, and the values that they stand for. */
export const EXPORTER_CASES: [string, any[], Record<string, number>][] = [
  [
    'HTTP, RPC and messaging add up, and each has its own failures',
    [
      ...histogram('http_server_request_duration_seconds', { ...web, error_type: 'Timeout' }, 1),
      ...histogram(
        'http_server_duration_milliseconds',
        { job: 'web', http_status_code: '404' },
        2,
        1000,
      ),
      ...histogram(
        'rpc_server_duration_milliseconds',
        { ...web, rpc_grpc_status_code: '14' },
        4,
        1000,
      ),
      ...histogram(
        'rpc_server_duration_milliseconds',
        { ...web, rpc_grpc_status_code: '5' },
        8,
        1000,
      ),
      ...histogram('messaging_process_duration_seconds', { ...web, error_type: 'Crash' }, 16),
    ],
    { ...requests(31, 21), ...LATENCY },
  ],
  [
    'a process that exports both conventions counts once, beside one that has only the old',
    [
      ...histogram('http_server_request_duration_seconds', web, 4),
      ...histogram('http_server_duration_milliseconds', web, 4, 1000),
      ...histogram('http_server_duration_milliseconds', { ...web, instance: 'b' }, 2, 1000),
    ],
    { 'web/workload': 6, ...LATENCY },
  ],
  [
    'a counter beside a histogram counts once, and errors come from the one with a status',
    [
      counter('http_requests_total', web, 5),
      ...histogram('http_request_duration_seconds', { ...web, status_code: '200' }, 4),
      ...histogram('http_request_duration_seconds', { ...web, status_code: '5xx' }, 1),
      gauge('http_requests_created', web, 1.7e9),
    ],
    { ...requests(5, 1), ...LATENCY },
  ],
  [
    'a prefix of its own, and a name with no unit',
    [
      ...histogram('shop_http_request_duration_seconds', web, 1),
      ...histogram('rpc_server_duration', web, 2, 1000),
    ],
    { 'web/workload': 3, ...LATENCY },
  ],
  [
    'Micrometer with no buckets gives the mean',
    [
      ['200', 'SUCCESS', 6],
      ['UNKNOWN', 'UNKNOWN', 1],
      ['404', 'CLIENT_ERROR', 1],
      ['503', 'SERVER_ERROR', 2],
    ].flatMap(([status, outcome, rate]) =>
      histogram(
        'http_server_requests_seconds',
        { application: 'web', status, outcome },
        Number(rate),
      ).slice(3),
    ),
    { ...requests(10, 2), 'web/latency-mean': 0.15 },
  ],
  [
    "gRPC's own interceptors",
    ['OK', 'NotFound', 'DeadlineExceeded'].map((grpc_code) =>
      counter('grpc_server_handled_total', { ...web, grpc_code }, 1),
    ),
    requests(3, 1),
  ],
  [
    "Istio counts the server's proxy, gRPC failures, and a gateway's calls",
    [
      ...['source', 'destination'].flatMap((reporter) =>
        ['0', '5', '14'].map((grpc_response_status) =>
          counter(
            'istio_requests_total',
            { ...istio, reporter, response_code: '200', grpc_response_status },
            1,
          ),
        ),
      ),
      counter(
        'istio_requests_total',
        { ...istio, reporter: 'source', source_workload: 'ingress', response_code: '503' },
        2,
      ),
    ],
    { ...requests(3, 1), 'ingress/workload': 2, 'ingress/error': 2 },
  ],
  [
    "Istio: a service with no healthy pod has its callers' failures",
    [
      counter(
        'istio_requests_total',
        {
          ...istio,
          reporter: 'source',
          destination_workload: 'unknown',
          destination_service_name: 'web',
          response_code: '503',
          response_flags: 'UH',
        },
        4,
      ),
    ],
    requests(4, 4),
  ],
  [
    "behind a Collector, a service is its own job, and not the Collector's",
    ['a', 'b'].map((exported_instance) =>
      gauge(
        'process_memory_usage_bytes',
        { service: 'collector', pod: 'collector-0', exported_job: 'shop/web', exported_instance },
        5,
      ),
    ),
    { 'web/mem': 5 },
  ],
  [
    'the copies of two Prometheus servers count once, and a gRPC interface is no service',
    ['0', '1'].map((prometheus_replica) =>
      counter(
        'grpc_server_processing_duration_seconds_count',
        { application: 'web', service: 'shop.Cart', methodType: 'UNARY', prometheus_replica },
        5,
      ),
    ),
    { 'web/workload': 5 },
  ],
  [
    'Linkerd counts what comes in',
    ['inbound', 'outbound'].flatMap((direction) => {
      const proxy = { job: 'linkerd-proxy', deployment: 'web', direction };
      return [
        counter('request_total', proxy, 5),
        counter('response_total', { ...proxy, classification: 'success' }, 4),
        counter('response_total', { ...proxy, classification: 'failure' }, 1),
        counter('response_total', { ...proxy, target_port: '4191' }, 9),
        ...histogram('response_latency_ms', proxy, 5, 1000),
      ];
    }),
    { ...requests(5, 1), ...LATENCY },
  ],
  ...['traces_span_metrics_', ''].map((prefix): any => [
    `span metrics named ${prefix}calls_total count served spans`,
    ['SERVER', 'CONSUMER', 'CLIENT', 'INTERNAL'].flatMap((kind) => {
      const spans = { job: 'collector', service_name: 'web', span_kind: `SPAN_KIND_${kind}` };
      return [
        counter(`${prefix}calls_total`, { ...spans, status_code: 'STATUS_CODE_UNSET' }, 2),
        counter(`${prefix}calls_total`, { ...spans, status_code: 'STATUS_CODE_ERROR' }, 1),
        ...histogram(`${prefix}duration_milliseconds`, spans, 3, 1000),
      ];
    }),
    { ...requests(6, 2), ...LATENCY },
  ]),
  ...['traces_service_graph_', ''].map((prefix): any => [
    `a service graph named ${prefix}request_total is read by its servers`,
    ['shop', 'admin'].flatMap((client) => {
      const edge = { job: 'collector', client, server: 'web' };
      return [
        counter(`${prefix}request_total`, { ...edge, failed: 'false' }, 3),
        counter(`${prefix}request_total`, { ...edge, failed: 'true' }, 1),
        counter(`${prefix}request_failed_total`, edge, 1),
        ...histogram(`${prefix}request_server_seconds`, edge, 4),
      ];
    }),
    { ...requests(8, 2), ...LATENCY },
  ]),
  [
    'requests that the application, the mesh and the spans all see count once',
    [
      counter('http_requests_total', web, 5),
      counter('istio_requests_total', { ...istio, reporter: 'destination' }, 6),
      counter('traces_spanmetrics_calls_total', { service: 'web' }, 4),
    ],
    { 'web/workload': 5 },
  ],
  [
    "cAdvisor: a pod's containers add up, without its total, sandbox, sidecar or node",
    [
      ...[
        kubelet(podA, 'app'),
        kubelet(podA, 'cache'),
        { ...kubelet(podA, 'cache'), job: 'scraped-twice' },
        kubelet(podA, ''),
        kubelet(podA, 'POD'),
        kubelet(podA, 'istio-proxy'),
        { ...kubelet(podA, '', '/sandbox'), image: 'registry.k8s.io/pause:3.9' },
        kubelet(podB, 'app'),
        kubelet('', '', '/kubepods'),
      ].flatMap((labels) => [
        gauge(MEMORY, labels, 100),
        counter('container_cpu_usage_seconds_total', labels, 1),
        counter('container_cpu_cfs_periods_total', labels, 10),
        counter('container_cpu_cfs_throttled_periods_total', labels, 2),
      ]),
      counter('container_network_receive_bytes_total', kubelet(podA, 'POD'), 7),
      gauge('process_resident_memory_bytes', { app: 'web' }, 50),
    ],
    {
      'web/mem': 200,
      'web/cpu': 3,
      'web/throttling': 0.2,
      'web/container-network-receive-bytes': 7,
    },
  ],
  [
    "a pod's total counts where it is all there is",
    [gauge(MEMORY, kubelet(podA, ''), 9)],
    { 'web/mem': 9 },
  ],
  [
    "kubeletstats: containers, and not their pod's total as well",
    [
      gauge(MEMORY, { pod: 'collector-0', k8s_pod_name: podA, k8s_container_name: 'app' }, 100),
      gauge('k8s_pod_memory_working_set_bytes', { k8s_pod_name: podA }, 101),
      gauge('container_cpu_usage', { k8s_pod_name: podA, k8s_container_name: 'app' }, 0.5),
      counter('k8s_pod_cpu_time_seconds_total', { k8s_pod_name: podA }, 0.5),
      gauge('k8s_pod_cpu_utilization_ratio', { k8s_pod_name: podB }, 0.25),
    ],
    { 'web/mem': 100, 'web/cpu': 0.75 },
  ],
  [
    'kube-state-metrics describes workloads, also from two replicas of its own',
    [state, { ...state, pod: 'ksm-1' }].flatMap((own) => [
      gauge('kube_deployment_status_replicas_available', { ...own, deployment: 'web' }, 2),
      gauge('kube_statefulset_status_replicas_ready', { ...own, statefulset: 'db' }, 1),
      gauge('kube_node_info', { ...own, node: 'n1' }, 1),
      ...[podA, podB].flatMap((exported_pod) => [
        counter('kube_pod_container_status_restarts_total', { ...own, exported_pod }, 1),
        gauge('kube_pod_container_resource_limits', { ...own, exported_pod, resource: 'cpu' }, 1),
        gauge(
          'kube_pod_container_resource_limits',
          { ...own, exported_pod, resource: 'memory' },
          8,
        ),
      ]),
    ]),
    {
      'web/replicas': 2,
      'db/replicas': 1,
      'web/restarts': 2,
      'web/cpu-limit': 2,
      'web/mem-limit': 8,
    },
  ],
  [
    "a JVM's pools add up in each process, and its CPU time is in nanoseconds",
    ['a', 'b'].flatMap((instance) => [
      ...['Eden', 'Old'].map((id) => gauge('jvm_memory_used_bytes', { ...web, instance, id }, 10)),
      counter('process_cpu_time_ns_total', { ...web, instance }, 5e8),
    ]),
    { 'web/mem': 20, 'web/cpu': 1 },
  ],
  [
    "an application's own `calls` and `duration` are not a span's",
    [counter('calls_total', web, 2), gauge('duration', web, 3)],
    { 'web/calls': 2, 'web/duration': 3 },
  ],
  [
    'one name in two namespaces is two services, whichever exporter tells of it',
    [
      ...Object.entries({ shop: 1, 'a-staging': 50 }).flatMap(([namespace, value]) => [
        gauge(MEMORY, { ...kubelet(podA, 'app'), namespace }, value),
        gauge(
          'kube_deployment_status_replicas_available',
          { ...state, deployment: 'web', namespace: 'monitoring', exported_namespace: namespace },
          value,
        ),
        counter('http_requests_total', { ...web, namespace, code: '500' }, value),
      ]),
      ...histogram('http_request_duration_seconds', { ...web, namespace: 'shop', code: '500' }, 1),
      gauge(MEMORY, { ...kubelet('db-0', 'app'), namespace: 'a-staging' }, 3),
    ],
    {
      ...requests(1, 1),
      ...LATENCY,
      'web/mem': 1,
      'web/replicas': 1,
      ...Object.fromEntries(
        ['workload', 'error', 'mem', 'replicas'].map((kind) => [`web.a-staging/${kind}`, 50]),
      ),
      'db/mem': 3,
    },
  ],
  [
    "a service is one, though its sources give no namespace, or a Collector's",
    [
      ...[podA, 'cart-0'].map((pod) =>
        gauge(MEMORY, { ...kubelet(pod, 'app'), namespace: 'shop' }, 5),
      ),
      counter('http_requests_total', web, 1),
      counter('http_requests_total', { job: 'retail/cart', namespace: 'observability' }, 2),
    ],
    { 'web/mem': 5, 'cart/mem': 5, 'web/workload': 1, 'cart/workload': 2 },
  ],
  [
    "clusters hold replicas, unless one is not production's",
    Object.entries({ eu: 1, us: 2, 'stg-1': 50 }).flatMap(([cluster, value]) => [
      gauge(MEMORY, { ...kubelet(podA, 'app'), namespace: 'shop', cluster }, value),
      counter('http_requests_total', { ...web, cluster }, value),
    ]),
    { 'web/mem': 2, 'web/workload': 3, 'web.staging/mem': 50, 'web.staging/workload': 50 },
  ],
  [
    "OpenTelemetry's namespace is in the job",
    Object.entries({ prod: 1, outlet: 2 }).map(([namespace, rate]) =>
      counter('http_requests_total', { job: `${namespace}/web` }, rate),
    ),
    { 'web/workload': 1, 'web.outlet/workload': 2 },
  ],
];
