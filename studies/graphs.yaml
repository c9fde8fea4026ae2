# LTFP's Table 10: five ways to build the graph, at the paper's reduced size. Where the dataset has
# traces, the report also holds the fitted edges against the calls that they show.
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
parameters:
  graph.variant: { values: [hybrid, dependency, correlation, learned, lagged] }
