# LTFP's Tables 6 and 7: the horizon, with failures found by the paper's rule (auto) and with each
# fault's start taken as its failure (start). It uses every case, with the paper's reduced network.
# For its full size, add: --set training.epochs=20 --set network.hidden=32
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
config:
  preset: paper
  training: { epochs: 5 }
  network: { hidden: 16 }
parameters:
  labels.failureFrom: { values: [auto, start] }
  labels.horizonSeconds: { values: [60, 180, 300, 600, 900] }
