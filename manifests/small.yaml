# Ten of the benchmark's takes, which cover every character, garment and action.
name: dynact4d-open-small
cut:
  manifest: dynact4d
  takes: ["00?-*"]
  seconds: 4
  cameras: {ring: 2}
