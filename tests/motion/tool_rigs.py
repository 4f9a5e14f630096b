"""The skeletons of well-known tools, each riding on the same built-in performance.

A line of a rig is a chain. It starts with its parent (`-` for none), and each joint is `name=place`. A place
is one of SMPL's joints, whose bone the joint rides, with `>other*share` to slide towards another and `@x,y,z`
to move by centimetres (left, back, up). Lines with `{...}` are repeated on each side.
"""

import re
from functools import cache

import numpy as np
from clip_files import Animation
from scipy.spatial.transform import Rotation

from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.motion.builtin.puppet import average_rig
from dynact4d.motion.perform import perform
from dynact4d.motion.rotations import from_rotvec, swing, unit
from dynact4d.motion.skeleton import Skeleton
from dynact4d.motion.spec import ActionSpec

RIGS = {
    "plain": """
        - Hips=pelvis Spine=spine1 Spine1=spine2 Spine2=spine3 Neck=neck Head=head HeadTop_End=head@0,0,17
        Spine2 {Side}Shoulder=collar {Side}Arm=shoulder {Side}ForeArm=elbow {Side}Hand=wrist
        Hips {Side}UpLeg=hip {Side}Leg=knee {Side}Foot=ankle {Side}ToeBase=foot""",
    "smpl-x": """
        - root=floor pelvis=pelvis spine1=spine1 spine2=spine2 spine3=spine3 neck=neck head=head
        head jaw=head@0,-2,0
        head {side}_eye=head@3,-7,6
        spine3 {side}_collar=collar {side}_shoulder=shoulder {side}_elbow=elbow {side}_wrist=wrist
        {side}_wrist {side}_hand=wrist>hand*1
        pelvis {side}_hip=hip {side}_knee=knee {side}_ankle=ankle {side}_foot=foot""",
    "unreal": """
        - root=floor pelvis=pelvis spine_01=pelvis>spine1*.4 spine_02=spine1 spine_03=spine2 spine_04=spine3
        spine_04 spine_05=spine3>neck*.5 neck_01=neck neck_02=neck>head*.5 head=head
        spine_05 clavicle_{s}=collar upperarm_{s}=shoulder lowerarm_{s}=elbow hand_{s}=wrist
        hand_{s} middle_metacarpal_{s}=wrist>hand*.4 middle_01_{s}=wrist>hand*1 middle_02_{s}=wrist>hand*1.6
        upperarm_{s} upperarm_twist_01_{s}=shoulder>elbow*.33 upperarm_twistCor_01_{s}=shoulder>elbow*.33
        upperarm_{s} upperarm_twist_02_{s}=shoulder>elbow*.66 upperarm_bicep_{s}=shoulder>elbow*.66@0,-4,0
        lowerarm_{s} lowerarm_twist_01_{s}=elbow>wrist*.66
        lowerarm_{s} wrist_inner_{s}=elbow>wrist*1@0,2,0
        pelvis thigh_{s}=hip calf_{s}=knee foot_{s}=ankle ball_{s}=foot
        thigh_{s} thigh_twist_01_{s}=hip>knee*.33
        calf_{s} calf_twist_01_{s}=knee>ankle*.66
        calf_{s} calf_correctiveRoot_{s}=knee calf_knee_{s}=knee@0,-5,0
        foot_{s} ankle_bck_{s}=ankle@0,5,-1
        root ik_foot_root=floor
        ik_foot_root ik_foot_{s}=ankle
        root ik_hand_root=floor ik_hand_gun=right_wrist
        ik_hand_gun ik_hand_{s}=wrist""",
    "rigify": """
        - root=floor DEF-spine=pelvis DEF-spine.001=spine1 DEF-spine.002=spine2 DEF-spine.003=spine3
        DEF-spine.003 DEF-spine.004=neck DEF-spine.005=neck>head*.5 DEF-spine.006=head
        DEF-spine.003 DEF-breast.{S}=spine3@10,-4,5
        DEF-spine.003 DEF-shoulder.{S}=collar DEF-upper_arm.{S}=shoulder
        DEF-upper_arm.{S} DEF-upper_arm.{S}.001=shoulder>elbow*.5
        DEF-upper_arm.{S}.001 DEF-forearm.{S}=elbow DEF-forearm.{S}.001=elbow>wrist*.5 DEF-hand.{S}=wrist
        DEF-spine DEF-pelvis.{S}=pelvis
        DEF-spine DEF-thigh.{S}=hip DEF-thigh.{S}.001=hip>knee*.5 DEF-shin.{S}=knee
        DEF-shin.{S} DEF-shin.{S}.001=knee>ankle*.5 DEF-foot.{S}=ankle DEF-toe.{S}=foot""",
    "rigify, with controls": """
        - root=floor ORG-spine=pelvis ORG-spine.001=spine1 ORG-spine.002=spine2 ORG-spine.003=spine3
        root torso=pelvis neck=neck head=head
        ORG-spine.003 ORG-shoulder.{S}=collar DEF-upper_arm.{S}=shoulder DEF-forearm.{S}=elbow
        DEF-forearm.{S} DEF-hand.{S}=wrist
        ORG-spine DEF-thigh.{S}=hip DEF-shin.{S}=knee DEF-foot.{S}=ankle DEF-toe.{S}=foot
        ORG-spine MCH-thigh_parent.{S}=hip thigh_fk.{S}=pelvis@9,0,-7 shin_fk.{S}=pelvis@9,0,-50
        shin_fk.{S} foot_fk.{S}=pelvis@9,0,-93""",
    "rigify, deforming bones only": """
        - rig=floor DEF-spine=pelvis DEF-spine.001=spine1 DEF-spine.002=spine2 DEF-spine.003=spine3
        DEF-spine.003 DEF-spine.004=neck DEF-spine.005=neck>head*.5 DEF-spine.006=head
        rig DEF-forehead.{S}=head@3,-9,11
        rig DEF-shoulder.{S}=collar
        rig DEF-upper_arm.{S}=shoulder DEF-forearm.{S}=elbow DEF-hand.{S}=wrist
        rig DEF-thigh.{S}=hip DEF-shin.{S}=knee DEF-foot.{S}=ankle DEF-toe.{S}=foot""",
    "character creator": """
        - CC_Base_BoneRoot=floor CC_Base_Hip=pelvis CC_Base_Waist=spine1 CC_Base_Spine01=spine2
        CC_Base_Spine01 CC_Base_Spine02=spine3 CC_Base_NeckTwist01=neck CC_Base_NeckTwist02=neck>head*.5
        CC_Base_NeckTwist02 CC_Base_Head=head CC_Base_FacialBone=head CC_Base_JawRoot=head@0,-2,0
        CC_Base_Spine02 CC_Base_{S}_RibsTwist=spine3@9,-9,3 CC_Base_{S}_Breast=spine3@9,-12,3
        CC_Base_Spine02 CC_Base_{S}_Clavicle=collar CC_Base_{S}_Upperarm=shoulder CC_Base_{S}_Forearm=elbow
        CC_Base_{S}_Forearm CC_Base_{S}_ElbowShareBone=elbow
        CC_Base_{S}_Forearm CC_Base_{S}_ForearmTwist01=elbow CC_Base_{S}_ForearmTwist02=elbow>wrist*.5
        CC_Base_{S}_Forearm CC_Base_{S}_Hand=wrist CC_Base_{S}_Mid1=wrist>hand*1
        CC_Base_Hip CC_Base_Pelvis=pelvis
        CC_Base_Pelvis CC_Base_{S}_Thigh=hip CC_Base_{S}_Calf=knee CC_Base_{S}_Foot=ankle
        CC_Base_{S}_Foot CC_Base_{S}_ToeBase=foot CC_Base_{S}_BigToe1=foot@-2,-2,0
        CC_Base_{S}_Calf CC_Base_{S}_KneeShareBone=knee
        CC_Base_{S}_Calf CC_Base_{S}_CalfTwist01=knee CC_Base_{S}_CalfTwist02=knee>ankle*.5""",
    "vrm": """
        - Root=floor J_Bip_C_Hips=pelvis J_Bip_C_Spine=spine1 J_Bip_C_Chest=spine2 J_Bip_C_UpperChest=spine3
        J_Bip_C_UpperChest J_Bip_C_Neck=neck J_Bip_C_Head=head
        J_Bip_C_Head J_Sec_{S}_Hair1=head@9,6,12 J_Sec_{S}_Hair2=head@16,14,-35 J_Sec_{S}_Hair3=head@16,16,-80
        J_Bip_C_UpperChest J_Bip_{S}_Shoulder=collar J_Bip_{S}_UpperArm=shoulder J_Bip_{S}_LowerArm=elbow
        J_Bip_{S}_LowerArm J_Bip_{S}_Hand=wrist
        J_Bip_C_Hips J_Sec_{S}_Coat1=pelvis@12,8,0 J_Sec_{S}_Coat2=pelvis@20,14,-43
        J_Sec_{S}_Coat2 J_Sec_{S}_Coat3=pelvis@26,20,-86
        J_Bip_C_Hips J_Bip_{S}_UpperLeg=hip J_Bip_{S}_LowerLeg=knee J_Bip_{S}_Foot=ankle
        J_Bip_{S}_Foot J_Bip_{S}_ToeBase=foot""",
    "xsens": """
        - Hips=pelvis Chest=spine1 Chest2=spine1>spine2*.6 Chest3=spine2 Chest4=spine3 Neck=neck Head=head
        Chest4 {Side}Collar=collar {Side}Shoulder=shoulder {Side}Elbow=elbow {Side}Wrist=wrist
        {Side}Wrist {Side}Wrist_end=wrist>hand*2
        Hips {Side}Hip=hip {Side}Knee=knee {Side}Ankle=ankle {Side}Toe=foot {Side}Toe_end=foot@0,-7,0""",
    "biped": """
        - Bip01=pelvis Bip01~Pelvis=pelvis Bip01~Spine=spine1 Bip01~Spine1=spine2 Bip01~Spine2=spine3
        Bip01 Bip01~Footsteps=floor
        Bip01~Spine2 Bip01~Neck=neck Bip01~Head=head Bip01~HeadNub=head@0,0,20
        Bip01~Neck Bip01~{S}~Clavicle=collar Bip01~{S}~UpperArm=shoulder Bip01~{S}~Forearm=elbow
        Bip01~{S}~Forearm Bip01~{S}~Hand=wrist Bip01~{S}~Finger0=wrist@0,-4,-3
        Bip01~Spine Bip01~{S}~Thigh=hip Bip01~{S}~Calf=knee Bip01~{S}~Foot=ankle Bip01~{S}~Toe0=foot""",
    "daz": """
        - hip=pelvis abdomenLower=spine1 abdomenUpper=spine2 chestLower=spine3 chestUpper=spine3>neck*.5
        chestUpper neckLower=neck neckUpper=neck>head*.5 head=head
        chestUpper {s}Collar=collar {s}ShldrBend=shoulder {s}ShldrTwist=shoulder>elbow*.45
        {s}ShldrTwist {s}ForearmBend=elbow
        {s}ForearmBend {s}ForearmTwist=elbow>wrist*.5 {s}Hand=wrist
        hip pelvis=pelvis
        pelvis {s}ThighBend=hip {s}ThighTwist=hip>knee*.45 {s}Shin=knee {s}Foot=ankle {s}Toe=foot
        {s}Foot {s}Metatarsals=ankle@0,-2,-1""",
    "mmd": """
        - 全ての親=floor センター=pelvis@0,0,-25 上半身=spine1 上半身2=spine3 首=neck 頭=head
        上半身2 {j}肩=collar {j}腕=shoulder {j}腕捩=shoulder>elbow*.6 {j}ひじ=elbow
        {j}ひじ {j}手捩=elbow>wrist*.6 {j}手首=wrist
        センター 下半身=pelvis>spine1*1
        下半身 {j}足=hip {j}ひざ=knee {j}足首=ankle {j}つま先=foot
        全ての親 {j}足IK=ankle {j}つま先IK=foot""",
    "one spine, no toes": """
        - Hips=pelvis Torso=spine3 Head=head
        Torso Arm_{S}=shoulder Elbow_{S}=elbow Hand_{S}=wrist
        Hips Leg_{S}=hip Knee_{S}=knee Foot_{S}=ankle""",
    "feet on the root": """
        - Root=floor Body=pelvis Hips=pelvis Abdomen=spine1 Torso=spine3 Neck=neck Head=head
        Torso Shoulder.{S}=collar UpperArm.{S}=shoulder LowerArm.{S}=elbow Palm.{S}=wrist
        Body UpperLeg.{S}=hip LowerLeg.{S}=knee LowerLeg.{S}_end=knee>ankle*1
        Root Foot.{S}=ankle Foot.{S}_end=foot
        Root PoleTarget.{S}=floor@9,-60,50""",
    "flat": """
        - Root=floor
        Root Hips=pelvis
        Root Spine=spine1
        Root Chest=spine3
        Root Head=head
        Root {Side}UpperArm=shoulder
        Root {Side}ForeArm=elbow
        Root {Side}Hand=wrist
        Root {Side}Thigh=hip
        Root {Side}Shin=knee
        Root {Side}Foot=ankle""",
    "wings and a tail": """
        - Hips=pelvis Spine=spine1 Spine1=spine2 Spine2=spine3 Neck=neck Head=head
        Spine2 {Side}Shoulder=collar {Side}Arm=shoulder {Side}ForeArm=elbow {Side}Hand=wrist
        Spine2 {Side}Wing1=spine3@8,10,8 {Side}Wing2=spine3@70,30,40 {Side}Wing3=spine3@130,30,0
        Hips Tail1=pelvis@0,12,-4 Tail2=pelvis@0,50,-20 Tail3=pelvis@0,90,-20
        Hips {Side}UpLeg=hip {Side}Leg=knee {Side}Foot=ankle {Side}ToeBase=foot""",
}
_SIDES = (
    (1, {"side": "left", "Side": "Left", "s": "l", "S": "L", "j": "左"}),
    (-1, {"side": "right", "Side": "Right", "s": "r", "S": "R", "j": "右"}),
)
_JOINT = re.compile(r"(\S+)=(\w+)(?:>(\w+)\*([\d.]+))?(?:@(\S+))?")
_FLOOR = len(JOINT_NAMES)


@cache
def _performance(action):
    """Rotations (T, 25, 3, 3), joints (T, 25, 3) and rest joints (25, 3). The last is the floor's origin."""
    rig = average_rig()
    motion = perform(ActionSpec(name=action), rig, frames=90, fps=30, seed=0)
    rotations = np.concatenate([motion.rotations, np.tile(np.eye(3), (90, 1, 1, 1))], axis=1)
    return rotations, np.pad(motion.joints, [(0, 0), (0, 1), (0, 0)]), np.pad(rig.joints, [(0, 1), (0, 0)])


def _rows(text, rest):
    """Each joint's name, parent's name, carrier and rest position."""
    places = [*JOINT_NAMES, "floor"]
    for line in text.strip().splitlines():
        for sign, words in _SIDES[: 1 + ("{" in line)]:
            parent, *chain = line.format(**words).split()
            for name, place, other, share, move in (_JOINT.fullmatch(word).groups() for word in chain):
                start, end = (
                    places.index(p if p in places else f"{words['side']}_{p}")
                    for p in (place, other or place)
                )
                position = rest[start] + float(share or 0) * (rest[end] - rest[start])
                yield (
                    name,
                    parent,
                    start,
                    position + np.array((move or "0,0,0").split(","), float) * [sign, 1, 1] / 100,
                )
                parent = name


def rigged(tool, action="martial_arts", arms=90, along_bones=False):
    """Three seconds on a tool's rig, Z up in metres, at rest with the arms `arms` degrees from hanging.

    With `along_bones`, each joint's own Z axis points at its first child.
    """
    rotations, joints, rest = _performance(action)
    names, parents, carriers, places = (list(column) for column in zip(*_rows(RIGS[tool], rest), strict=True))
    parents = [names.index(parent) if parent != "-" else -1 for parent in parents]
    offsets = np.array(places) - rest[carriers]

    skeleton, standing = Skeleton(average_rig()), np.tile(np.eye(3), (25, 1, 1))
    standing[16:24] = Rotation.from_euler("y", [[-arms], [arms]] * 4, degrees=True).as_matrix()
    hips = rest[[1, 2]].mean(axis=0, keepdims=True)
    stood = np.pad(skeleton.joints(standing[None, :24], hips)[0], [(0, 1), (0, 0)])
    standing[:24] = standing[:24] @ skeleton.neutral_from_rest
    rest_positions = stood[carriers] + np.einsum("jab,jb->ja", standing[carriers], offsets)
    axes = np.tile(np.eye(3), (len(names), 1, 1))
    if along_bones:
        children = [parents.index(j) if j in parents else j for j in range(len(names))]
        axes = from_rotvec(
            swing(np.eye(3)[2], unit(rest_positions[children] - rest_positions + [0, 1e-9, 1e-7]))
        )
    return Animation(
        [name.replace("~", " ") for name in names],
        parents,
        (rotations @ standing.swapaxes(1, 2))[:, carriers] @ axes,
        joints[:, carriers] + np.einsum("tjab,jb->tja", rotations[:, carriers], offsets),
        axes,
        rest_positions,
        30,
    )
