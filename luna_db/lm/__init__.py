"""Language models. Scoring, sampling and evaluation are written once, on the interface in `model`."""
