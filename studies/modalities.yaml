# LTFP's Table 9, panel B: one set of features is chosen, and each modality's part of it is used
# alone, at the paper's reduced size. The trial of a modality that the dataset lacks fails.
study: true
method: grid
metric: { name: prediction.auprc }
figures:
  [
    prediction.precision,
    prediction.recall,
    prediction.f1,
    prediction.auprc,
    prediction.hit1,
    prediction.hit3,
  ]
seeds: 3
config:
  preset: paper
  training: { epochs: 5 }
  network: { hidden: 16 }
  features: { budget: 80 }
  split: { maxCases: 30, validation: 0.2 }
variants:
  all: {}
  metrics: { features: { keepModalities: metrics } }
  logs: { features: { keepModalities: logs } }
  traces: { features: { keepModalities: traces } }
