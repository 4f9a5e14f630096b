# The paper's benchmark: 100 takes seen by 8 cameras, 800 sequences of 15 s, rendered in Unreal Engine.
# None of its assets may be redistributed. Copy this file, obtain or replace what the `unreal` table names, and
# run `dynact4d doctor --engine unreal --manifest FILE` to see what is still missing. See docs/unreal.md.
name: dynact4d-unreal
version: 1
engine: unreal
resolution: [1920, 1080]
fps: 60
store: compact
sample:
  - takes: 100
    seed: 0
    seconds: 15
    mirror: false
    cameras: {ring: 8}
    characters: [c01, c02, c03, c04, c05, c06, c07, c08, c09, c10]
    garments:
      [sportswear, tshirt_jeans, suit, loose_shirt, hoodie, short_skirt, long_dress, open_coat, robe, tutu]
    actions:
      [idle_gesture, walk, run, jump, exercise, stretch, dance_ballet, dance_salsa, martial_arts, acrobatics]
    environments: [studio, room, park]

unreal:
  # MetaHuman Creator's presets, assembled with no clothes.
  characters:
    c01: /Game/MetaHumans/Ada/BP_Ada
    c02: /Game/MetaHumans/Bruce/BP_Bruce
    c03: /Game/MetaHumans/Aera/BP_Aera
    c04: /Game/MetaHumans/Isaiah/BP_Isaiah
    c05: /Game/MetaHumans/Sunita/BP_Sunita
    c06: /Game/MetaHumans/Mateo/BP_Mateo
    c07: /Game/MetaHumans/Grace/BP_Grace
    c08: /Game/MetaHumans/Omari/BP_Omari
    c09: /Game/MetaHumans/Zuri/BP_Zuri
    c10: /Game/MetaHumans/Walter/BP_Walter

  # Each piece is fitted to a body, and saved in that character's folder. The T-shirt, jeans, sweater and
  # footwear are Epic's MetaHuman outfits on Fab. Take the others from Fab, or make them as Chaos cloth.
  garments:
    sportswear:
      - &tshirt /Game/Wardrobe/{character}/CrewneckTShirt
      - /Game/Wardrobe/{character}/Shorts
      - {asset: "/Game/Wardrobe/{character}/RunningShoes", covering: shoes}
    tshirt_jeans:
      - *tshirt
      - &jeans /Game/Wardrobe/{character}/Jeans
      - &sneakers {asset: "/Game/Wardrobe/{character}/CasualSneakers", covering: shoes}
    suit:
      - /Game/Wardrobe/{character}/Suit
      - &flats {asset: "/Game/Wardrobe/{character}/Flats", covering: shoes}
    loose_shirt:
      - {asset: "/Game/Wardrobe/{character}/LooseShirt", covering: loose_cloth}
      - *jeans
      - *sneakers
    hoodie:
      - {asset: "/Game/Wardrobe/{character}/Hoodie", covering: loose_cloth}
      - *jeans
      - *sneakers
    short_skirt:
      - /Game/Wardrobe/{character}/Sweater
      - {asset: "/Game/Wardrobe/{character}/ShortSkirt", covering: loose_cloth}
      - *flats
    long_dress:
      - {asset: "/Game/Wardrobe/{character}/LongDress", covering: loose_cloth}
      - *flats
    open_coat:
      - {asset: "/Game/Wardrobe/{character}/OpenCoat", covering: loose_cloth}
      - *tshirt
      - *jeans
      - *sneakers
    robe:
      - {asset: "/Game/Wardrobe/{character}/Robe", covering: loose_cloth}
    tutu:
      - *tshirt
      - {asset: "/Game/Wardrobe/{character}/Tutu", covering: loose_cloth}
      - *flats

  # From mixamo.com as FBX at 60 fps: the character with its skin, and the clips for that character, in place.
  # Files are looked for beside the manifest, and in the folder that DYNACT4D_ASSETS names.
  mixamo_character: mixamo/Y Bot.fbx
  actions:
    idle_gesture: mixamo/Talking.fbx
    walk: mixamo/Walking.fbx
    run: mixamo/Running.fbx
    jump: mixamo/Jump.fbx
    exercise: mixamo/Jumping Jacks.fbx
    stretch: mixamo/Arm Stretching.fbx
    dance_ballet: mixamo/Northern Soul Spin.fbx # stands in for ballet with its turns
    dance_salsa: mixamo/Salsa Dancing.fbx
    martial_arts: mixamo/Capoeira.fbx
    acrobatics: mixamo/Breakdance Freezes.fbx

  # Set each origin to a point on level floor with nothing within 7 m, since the cameras stand around it.
  environments:
    studio: {map: /Engine/Maps/Templates/Template_Default, origin_cm: [0, 0, 0]} # ships with the engine
    room: {map: /Game/ArchViz/Maps/ArchVis_Lightmap, origin_cm: [0, 0, 0]} # Epic's Archviz Interior sample
    park: {map: /Game/CityPark/Maps/Showcase, origin_cm: [0, 0, 0]} # City Park Environment Collection, on Fab
