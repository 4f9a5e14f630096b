# The benchmark: 100 takes seen by 8 cameras, 800 sequences of 15 s.
# The motion comes from mocap.cs.cmu.edu, whose database was created with funding from NSF EIA-0196217.
# Its BVH conversions are Bruce Hahne's. Clips are downloaded on first use.
name: dynact4d-open
version: 1
resolution: [1920, 1080]
fps: 60
store: compact
sample:
  - takes: 100
    seed: 0
    seconds: 15
    cameras: {ring: 8}
    characters: [c01, c02, c03, c04, c05, c06, c07, c08, c09, c10]
    garments:
      [sportswear, tshirt_jeans, suit, loose_shirt, hoodie, short_skirt, long_dress, open_coat, robe, tutu]
    environments: [studio, room, park]
    actions:
      - category: idle_gesture
        frames: [1, 1920]
        file:
          file: cmu/29_02.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/29/29_02.amc
          sha256: fbc0af976b3bddad5478a52a361d82d683a1cd241cfdac2e3b84b9384317b789
        skeleton: &subject29
          file: cmu/29.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/29/29.asf
          sha256: bb62f8d5945fa667b3f46543c637f04db243945ad0a0ad6b6ab87909e4d2bf7d
      - category: idle_gesture
        frames: [241, 2160]
        file:
          file: cmu/14_24.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14_24.amc
          sha256: 1771820322c9449478beae6a130c6390033090bbb91cf83f1f064e286b6ad9de
        skeleton: &subject14
          file: cmu/14.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14.asf
          sha256: 60bd9d6e3138c84581da40ad824304cb1d4825e760c7457fa352d256a9fe4c8b
      - category: walk
        frames: [1, 1918]
        file:
          file: cmu/09_12.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/09/09_12.amc
          sha256: 579e59ffc52f87e8e87797cf1874abae212793bcbe7bc1704c4ee609cdfcc56e
        skeleton: &subject09
          file: cmu/09.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/09/09.asf
          sha256: cc3aab1866fe8149dda70fbbee7cfe2d45506ea38bef31122ac97f94505a33ce
      - category: walk
        frames: [1, 1316]
        file:
          file: cmu/29_01.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/29/29_01.amc
          sha256: 838df939b8b19e2e1fa6b190ec8b1814e77f92682446fd221ada5643e7273e7b
        skeleton: *subject29
      - category: walk
        frames: [13, 471]
        file:
          file: cmu/16_15.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/16/16_15.amc
          sha256: 43e426c301cbfaba4213d150c9c70cef4ab4691ded36158f1b52e69bb70f7aa7
        skeleton: &subject16
          file: cmu/16.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/16/16.asf
          sha256: 755c245ec3359cec1df53eb5177cd18a7a2af4c2036234365919c4907f884e69
      - category: run
        frames: [529, 983]
        file:
          file: cmu/14_06.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14_06.amc
          sha256: 68888ba5fe20ffa1460d0617d8d5627566d8fef8c70c2c131ac1bcdb5e0b5fd6
        skeleton: *subject14
      - category: run
        frames: [1, 189]
        file:
          file: cmu/16_36.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/16/16_36.amc
          sha256: c98600734186ecd9217323c2451ee24caee74236d3e83c1614dafe1642ffa5e3
        skeleton: *subject16
      - category: run
        frames: [1, 446]
        file:
          file: cmu/127_04.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/127/127_04.amc
          sha256: 3975f596aaea89fbfddd6e1900ad5748ed5230b598cac1d1f33e27061470ec31
        skeleton: &subject127
          file: cmu/127.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/127/127.asf
          sha256: 5c28c8c780fd5ae9ece226fbfce83dbce140a11394f183cca3376d238a33f395
      - category: jump
        frames: [1, 1504]
        file:
          file: cmu/49_03.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/49/49_03.amc
          sha256: 4717d512c506043c1b1b9f20ad1d5f9b61860d1c358440784ff402fa1a8d2966
        skeleton: &subject49
          file: cmu/49.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/49/49.asf
          sha256: 2496dbef32b4e2e736699c4ea528499d3c8a1d31012974c68ae23d4a787584cb
      - category: jump
        frames: [1, 1740]
        file:
          file: cmu/14_07.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14_07.amc
          sha256: 22d59dac1a231eaf91378044b9d34257ecff29635b9703fae707e236541787a1
        skeleton: *subject14
      - category: exercise
        frames: [1, 2316]
        file:
          file: cmu/14_14.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14_14.amc
          sha256: cba738fea7c25115ea9965e86cacfbfd8d15e78ed3fe6f02bd60d753fd71810d
        skeleton: *subject14
      - category: stretch
        frames: [1729, 3648]
        file:
          file: cmu/14_20.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14_20.amc
          sha256: 6ac29d3ac4225f14f990cce485d3dd7f928d00caebf11f2959b7711a70a95ae3
        skeleton: *subject14
      - category: stretch
        frames: [2329, 4248]
        file:
          file: cmu/14_06.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14_06.amc
          sha256: 68888ba5fe20ffa1460d0617d8d5627566d8fef8c70c2c131ac1bcdb5e0b5fd6
        skeleton: *subject14
      - category: stretch
        frames: [1, 1917]
        file:
          file: cmu/49_09.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/49/49_09.amc
          sha256: c525a95b0ef60b2d8c51d7730e22840ca7ea499e4278f8f7d8fdfa347cf74850
        skeleton: *subject49
      - category: dance_ballet
        frames: [1, 1123]
        file:
          file: cmu/05_02.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/05/05_02.amc
          sha256: 99f1ed9e95d4f55411dd966d21c3a819000a05d447f922be758f3af6434d8742
        skeleton: &subject05
          file: cmu/05.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/05/05.asf
          sha256: a4c6127051f30c90b758ccb81f471b7375fc15b92d82ba6bf3e0d2e2d224dd90
      - category: dance_ballet
        frames: [1, 1095]
        file:
          file: cmu/05_13.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/05/05_13.amc
          sha256: b3f520d053f0545ed2e1cb912b4f71b7300eb8669be43d29e412bf48495ab2e7
        skeleton: *subject05
      - category: dance_ballet
        frames: [1, 1191]
        file:
          file: cmu/05_07.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/05/05_07.amc
          sha256: 9df13cf98271755ffbf54f62447f99c613a891326b40f4dbde4c0bf071753191
        skeleton: *subject05
      - category: dance_salsa
        frames: [13, 2072]
        clip_fps: 60  # The header says 120, at which the dancer takes 4.7 steps a second.
        file:
          file: cmu/60_07.bvh
          url: https://raw.githubusercontent.com/papagina/Auto_Conditioned_RNN_motion/fbb7f6414035fc5c6752e1c21b8d8c1f777b0eb8/train_data_bvh/salsa/07.bvh
          sha256: 41f3e9fb7bcd390ff9d4cba9eca726d0b9feb637b85d1036fddc9a29ea82dbae
      - category: dance_salsa
        frames: [13, 2243]
        clip_fps: 60  # The header says 120, at which the dancer takes 4.7 steps a second.
        file:
          file: cmu/61_01.bvh
          url: https://raw.githubusercontent.com/papagina/Auto_Conditioned_RNN_motion/fbb7f6414035fc5c6752e1c21b8d8c1f777b0eb8/train_data_bvh/salsa/16.bvh
          sha256: fa1fe3453387f46b294721bc8f32066028a1c68ac9661b83da3e2d335b5fd972
      - category: martial_arts
        frames: [2161, 4080]
        file:
          file: cmu/14_02.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/14/14_02.amc
          sha256: 3cbb48609e4d2fab6bde7835b2613e845db7587f659bc742cc0d43c00788e9e5
        skeleton: *subject14
      - category: martial_arts
        frames: [1, 1316]
        file:
          file: cmu/135_04.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/135/135_04.amc
          sha256: 1cdc63fd44db1c550b9147cca42b883b1ad96353b6b8d2fac44cefa2344017be
        skeleton: &subject135
          file: cmu/135.asf
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/135/135.asf
          sha256: bdce70f4beff58066f77260f2ca651ac38e27c1c33f63aec3752379a0b555e00
      - category: martial_arts
        frames: [1, 1752]
        file:
          file: cmu/135_06.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/135/135_06.amc
          sha256: 3d5d466fb90a9ab5e50fd62c737bd78a621693ca5bcc3e75b3ad24acb8f41451
        skeleton: *subject135
      - category: acrobatics
        frames: [1, 481]
        file:
          file: cmu/49_06.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/49/49_06.amc
          sha256: d6f38d045293a37182c5855333e5c1816cff5574f42b4c88c26399ac89c2ba78
        skeleton: *subject49
      - category: acrobatics
        frames: [1, 575]
        file:
          file: cmu/49_08.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/49/49_08.amc
          sha256: fbeacdd13d4e27f95e307d0bdc49792bd4467001a07c731e74c94be556a738eb
        skeleton: *subject49
      - category: acrobatics
        frames: [1, 349]
        file:
          file: cmu/127_23.amc
          url: https://raw.githubusercontent.com/maxxgx/motion-graphs/45372d896ea84ca1b7f14b69f76d74f60106b8e3/MotionGraphs/resources/mocap/127/127_23.amc
          sha256: 041b744529ea389b320a83a17d6c78be455e5a42c23254bcf1b59f4e7f9e8efa
        skeleton: *subject127
