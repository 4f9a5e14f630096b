# Training data that shares no character, garment, clip, environment or viewpoint with the benchmark.
# Raise `takes` for more: the earlier takes stay as they are.
# The motion comes from mocap.cs.cmu.edu, whose database was created with funding from NSF EIA-0196217.
# Training takes are small and at 30 fps, since more poses teach more than more pixels or closer frames.
name: dynact4d-train
version: 1
resolution: [640, 360]
fps: 30
store: compact
sample:
  - prefix: train-
    takes: 144
    seed: 1
    characters: random
    garments: random
    environments: [random]
    seconds: 0.8
    cameras: {random: 5}
    actions:
      - idle_gesture
      - walk
      - run
      - jump
      - exercise
      - stretch
      - dance_ballet
      - dance_salsa
      - martial_arts
      - acrobatics
      - frames: [1, 343]
        file:
          file: cmu/02_01.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_01.amc
          sha256: e196f67e5cee0bb575e2ed105082231166a13f81f6ff7b460f6078ed66c8e43a
        skeleton: &subject02
          file: cmu/02.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02.asf
          sha256: c50c9cf21fa50dcea0b597e8caf5a2191975cd20999935cc50ab60d44382de9b
      - frames: [1, 298]
        file:
          file: cmu/02_02.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_02.amc
          sha256: c0905969083149ff73b52a26d2121c889081a6b19aa743173dd1d575e31ec697
        skeleton: *subject02
      - frames: [1, 173]
        file:
          file: cmu/02_03.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_03.amc
          sha256: a79e7127adfefb15566093a02d3e030cb67cd6c9e9773be95cc26c66b908aad0
        skeleton: *subject02
      - frames: [1, 483]
        file:
          file: cmu/02_04.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_04.amc
          sha256: df7ef2d70ee02a2ff3a207b940b5c19087e0a1d2ebb26610636fc748cabe8b95
        skeleton: *subject02
      - frames: [1, 1854]
        file:
          file: cmu/02_05.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_05.amc
          sha256: 103e39b8ee98bf7e4f5a1e9a383f1ca060af1c2f2605035ea2b6c28acf95315a
        skeleton: *subject02
      - frames: [1, 2235]
        file:
          file: cmu/02_06.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_06.amc
          sha256: c59b24831fe53b096c42513d4d13f086350795d8ffc2043811b745dff35f3985
        skeleton: *subject02
      - frames: [1, 2251]
        file:
          file: cmu/02_07.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_07.amc
          sha256: 745df5736250fef519a941d8fd9cff91e07d480b7704210158fe56b36eea9baa
        skeleton: *subject02
      - frames: [1, 2645]
        file:
          file: cmu/02_10.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/02/02_10.amc
          sha256: aacd0193e9cf0071763ca1703192c4e470c891b02d8afff7133dfbf1ce16f71f
        skeleton: *subject02
  # Validation: real clips of a performer who is in neither the training takes nor the benchmark.
  - prefix: val-
    takes: 10
    seed: 2
    resolution: [960, 540]
    fps: 60
    characters: random
    garments: random
    environments: [random]
    seconds: 1.2
    cameras: {random: 3}
    actions:
      - frames: [1, 450]
        file:
          file: cmu/17_03.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/17/17_03.amc
          sha256: e70a13250923d7074eed55372de8fbe3c76af0d73153f021420c3ea048447a93
        skeleton: &subject17
          file: cmu/17.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/17/17.asf
          sha256: 5ffc9575bb74fe327327db991b2f9bb87f00bd9b1a04c20583d955d396020304
      - frames: [1, 2783]
        file:
          file: cmu/17_10.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/17/17_10.amc
          sha256: 0968175da227680ea94730c5488e735bda9e828bf7b97a1662967c3de7697651
        skeleton: *subject17
