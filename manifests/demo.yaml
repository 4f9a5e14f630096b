# What `dynact4d demo` renders.
name: dynact4d-demo
resolution: [1280, 720]
fps: 60
takes:
  - id: twirl
    character: c01
    garment: long_dress
    action: dance_ballet
    environment: studio
    seconds: 2
    cameras: {ring: 2}
