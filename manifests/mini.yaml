# A small benchmark of built-in content, which needs no download.
name: dynact4d-mini
resolution: [960, 540]
fps: 60
store: compact
takes:
  - {id: twirl, character: c01, garment: long_dress, action: dance_ballet, environment: studio, seconds: 2, cameras: {ring: 2}}
  - {id: stroll, character: c04, garment: open_coat, action: walk, environment: park, seconds: 2, cameras: {ring: 1, handheld: 1}}
  - {id: kick, character: c06, garment: loose_shirt, action: martial_arts, environment: room, seconds: 2, cameras: {ring: 1, orbit: 1}}
  - {id: hop, character: c05, garment: short_skirt, action: jump, environment: park, seconds: 2, cameras: {ring: 2}}
