# The graph-temporal paper's Figure 5: windows of incidents among those that the model takes for
# healthy in training, at a reduced size.
study: true
method: grid
metric: { name: detection.auprc }
figures:
  [detection.accuracy, detection.precision, detection.recall, detection.f1, detection.auprc, hit1]
seeds: 3
config:
  model: anomaly
  preset: paper
  window: { strideSeconds: 12 }
  training: { epochs: 5, windowsPerEpoch: null }
  network: { hidden: 16 }
  split: { maxCases: 30, test: 0.3, validation: 0.2 }
parameters:
  training.anomalousShare: { values: [0, 0.01, 0.05, 0.1, 0.15, 0.2] }
