# LTFP's Table 9, panel A: the model without each of three parts, at the paper's reduced size.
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
  full: {}
  no graph: { network: { graphLayers: 0 } }
  no responsibility loss: { training: { responsibilityWeight: 0 } }
  no differences: { features: { differences: false } }
