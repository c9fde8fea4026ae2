# The graph-temporal paper's Figure 3: the samples in a window, at a reduced size. With
# window.seconds this low, minSamples alone sets the length, whatever the dataset's step.
study: true
method: grid
metric: { name: detection.auprc }
figures:
  [detection.accuracy, detection.precision, detection.recall, detection.f1, detection.auprc, hit1]
seeds: 3
config:
  model: anomaly
  preset: paper
  window: { strideSeconds: 12, seconds: 1 }
  training: { epochs: 5, windowsPerEpoch: null }
  network: { hidden: 16 }
  split: { maxCases: 30, test: 0.3, validation: 0.2 }
parameters:
  window.minSamples: { values: [5, 10, 20, 30, 40, 50] }
