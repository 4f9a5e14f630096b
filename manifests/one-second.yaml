# The first second of all 800 sequences of the benchmark.
name: dynact4d-open-one-second
cut:
  manifest: dynact4d
  seconds: 1
