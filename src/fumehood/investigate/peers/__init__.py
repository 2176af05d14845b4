"""Other scanners, run on the same artifact. Their answers are shown beside the verdict and never change it."""
