# The graph-temporal paper's Figure 2: the anomaly model's learning rate, at a reduced size.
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
  training.learningRate: { values: [0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05] }
