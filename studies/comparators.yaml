# The graph-temporal paper's Table 1: the anomaly model and its six comparators, at a reduced size.
# PCA and the deviation rule are not in the paper, and show what is had with no network.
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
  model: { values: [anomaly, mlp, bilstm, cnn, transformer, gnn, gat, pca, deviation] }
