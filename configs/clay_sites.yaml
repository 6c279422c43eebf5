# Undrained strength from a sparse database of other sites, to be refined by a few tests of your own.
# The tables are SYNTHETIC. The site to try it on is ../data/quay_synthetic.csv
dataset:
  path: ../data/clays_synthetic.csv
  synthetic: true
  source: Synthetic clays of 50 made-up sites. No row is a measurement.
  target: su (kPa)
  features: [stress (kPa), PI (%), w (%), OCR, qnet (kPa)]
  site: site       # scores are those of a new site, and `geoml update` refines the model for one
  missing: model   # predict from whichever tests a sample has
  scale: log
models:
  multilevel: {}
  Cone factor 14:
    kind: curve
    params: {formula: qnet / 14}
  SHANSEP:
    kind: curve
    params: {formula: 0.22 * stress * OCR^0.8}
ensemble: {method: none}   # the relations are there for comparison
