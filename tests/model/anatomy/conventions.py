"""One person, rigged in the manner of each tool.

A line is a chain: `parent > joint@place joint@place`, or `> joint@place` for a root. `#` stands for the side. A place
ending in `!` has no skin, and `a~b` is halfway between two places.
"""

import numpy as np

from rigmate.core.skeleton import Skeleton

PLACES = {
    "ground": (0, 0, 0),
    "centre": (0, 0.65, 0),
    "hips": (0, 0.98, 0),
    "waist": (0, 1.08, -0.01),
    "chest": (0, 1.28, -0.02),
    "neck": (0, 1.5, -0.03),
    "head": (0, 1.6, 0),
    "crown": (0, 1.8, 0.03),
    "jaw": (0, 1.61, 0.04),
    "eye": (0.03, 1.68, 0.08),
    "hair0": (0, 1.72, -0.1),
    "hair1": (0, 1.3, -0.22),
    "collar": (0.03, 1.45, -0.01),
    "shoulder": (0.18, 1.44, -0.04),
    "elbow": (0.46, 1.44, -0.05),
    "wrist": (0.72, 1.44, -0.04),
    "index0": (0.82, 1.44, -0.01),
    "index1": (0.89, 1.44, -0.01),
    "pinky0": (0.81, 1.44, -0.07),
    "pinky1": (0.87, 1.44, -0.07),
    "thumb0": (0.745, 1.43, -0.01),
    "thumb1": (0.8, 1.42, 0.04),
    "grip": (0.8, 1.42, -0.04),
    "blade": (0.8, 1.42, 0.8),
    "hip": (0.09, 0.93, 0),
    "knee": (0.095, 0.52, 0.01),
    "ankle": (0.1, 0.09, -0.03),
    "ball": (0.1, 0.02, 0.1),
    "toe": (0.1, 0.02, 0.18),
    "pole": (0.1, 0.52, 0.8),
    "skirt0": (0.15, 0.95, 0.06),
    "skirt1": (0.25, 0.15, 0.15),
}


def hand(wrist, thumb, index, pinky):
    return "".join(
        f"\n{wrist} > {name.format(1)}@{at}0 {name.format(2)}@{at}0~{at}1 {name.format(3)}@{at}1"
        for name, at in ((thumb, "thumb"), (index, "index"), (pinky, "pinky"))
    )


def plain(hips, spine, neck, head, arm, forearm, wrist, thigh, shin, foot, tail, cape):
    return f"""> {hips}@hips {spine}@chest {neck}@neck {head}@head
        {spine} > {arm}@shoulder {forearm}@elbow {wrist}@wrist
        {hips} > {thigh}@hip {shin}@knee {foot}@ankle
        {head} > {tail}1@hair0 {tail}2@hair1
        {hips} > {cape}1@skirt0 {cape}2@skirt1"""


# Each: the words for left and right; the chains; and the roles that some joints on the left must get.
CONVENTIONS = {
    "Mixamo": (
        "Left Right",
        """> m:Hips@hips m:Spine@waist m:Spine1@waist~chest m:Spine2@chest m:Neck@neck m:Head@head m:HeadTop_End@crown!
        m:Spine2 > m:#Shoulder@collar m:#Arm@shoulder m:#ForeArm@elbow m:#Hand@wrist
        m:Hips > m:#UpLeg@hip m:#Leg@knee m:#Foot@ankle m:#ToeBase@ball m:#Toe_End@toe!"""
        + hand("m:#Hand", "m:#HandThumb{}", "m:#HandIndex{}", "m:#HandPinky{}"),
        {"m:Hips": "hips", "m:#Shoulder": "shoulder", "m:#HandIndex2": "finger", "m:HeadTop_End": "end"},
    ),
    "Unreal": (
        "l r",
        """> root@ground! pelvis@hips spine_01@waist spine_02@waist~chest spine_03@chest neck_01@neck head@head
        spine_03 > clavicle_#@collar upperarm_#@shoulder lowerarm_#@elbow hand_#@wrist
        upperarm_# > upperarm_twist_01_#@shoulder
        lowerarm_# > lowerarm_twist_01_#@elbow~wrist
        pelvis > thigh_#@hip calf_#@knee foot_#@ankle ball_#@ball
        thigh_# > thigh_twist_01_#@hip~knee
        root > ik_foot_root@ground! ik_foot_#@ankle!
        root > ik_hand_root@ground! ik_hand_#@wrist!"""
        + hand("hand_#", "thumb_0{}_#", "index_0{}_#", "pinky_0{}_#"),
        {"root": "root", "pelvis": "hips", "lowerarm_twist_01_#": "twist", "ik_foot_#": "control"},
    ),
    "VRoid": (
        "L R",
        """> Root@ground! J_Bip_C_Hips@hips J_Bip_C_Spine@waist J_Bip_C_Chest@chest J_Bip_C_Neck@neck J_Bip_C_Head@head
        J_Bip_C_Chest > J_Bip_#_Shoulder@collar J_Bip_#_UpperArm@shoulder J_Bip_#_LowerArm@elbow J_Bip_#_Hand@wrist
        J_Bip_C_Hips > J_Bip_#_UpperLeg@hip J_Bip_#_LowerLeg@knee J_Bip_#_Foot@ankle J_Bip_#_ToeBase@ball
        J_Bip_C_Head > J_Adj_#_FaceEye@eye
        J_Bip_C_Head > J_Sec_Hair1_01@hair0 J_Sec_Hair2_01@hair1
        J_Bip_#_UpperLeg > J_Sec_#_SkirtFront@skirt0 J_Sec_#_SkirtFront_end@skirt1""",
        {"J_Bip_C_Hips": "hips", "J_Adj_#_FaceEye": "face", "J_Sec_Hair2_01": "hair", "J_Sec_#_SkirtFront": "cloth"},
    ),
    "3ds Max Biped": (
        "L R",
        """> Bip01@hips! Bip01·Pelvis@hips Bip01·Spine@waist Bip01·Spine1@chest Bip01·Neck@neck Bip01·Head@head
        Bip01·Head > Bip01·HeadNub@crown!
        Bip01 > Bip01·Footsteps@ground!
        Bip01·Neck > Bip01·#·Clavicle@collar Bip01·#·UpperArm@shoulder Bip01·#·Forearm@elbow Bip01·#·Hand@wrist
        Bip01·#·UpperArm > Bip01·#·ForeTwist@elbow Bip01·#·ForeTwist1@elbow~wrist
        Bip01·Spine > Bip01·#·Thigh@hip Bip01·#·Calf@knee Bip01·#·Foot@ankle Bip01·#·Toe0@ball Bip01·#·Toe0Nub@toe!
        Bip01 > Bip01·Prop1@grip""",
        {"Bip01 Footsteps": "control", "Bip01 # ForeTwist1": "twist", "Bip01 Prop1": "prop", "Bip01 Head": "head"},
    ),
    "Rigify, deform bones only": (
        "L R",
        """> DEF-spine@hips DEF-spine.001@waist DEF-spine.002@chest DEF-spine.003@neck DEF-spine.004@head
        > DEF-shoulder.#@collar DEF-shoulder.#_end@shoulder!
        > DEF-upper_arm.#@shoulder DEF-upper_arm.#.001@shoulder~elbow DEF-forearm.#@elbow
        DEF-forearm.# > DEF-forearm.#.001@elbow~wrist DEF-hand.#@wrist
        > DEF-thigh.#@hip DEF-thigh.#.001@hip~knee DEF-shin.#@knee DEF-shin.#.001@knee~ankle DEF-foot.#@ankle
        DEF-foot.# > DEF-toe.#@ball""",
        {"DEF-spine": "hips", "DEF-shoulder.#": "shoulder", "DEF-forearm.#.001": "twist", "DEF-thigh.#.001": "twist"},
    ),
    "Auto-Rig Pro": (
        "l r",
        """> c_traj@ground! root.x@hips spine_01.x@waist spine_02.x@chest neck.x@neck head.x@head
        spine_02.x > shoulder.#@collar arm_stretch.#@shoulder forearm_stretch.#@elbow hand.#@wrist
        arm_stretch.# > arm_twist.#@shoulder
        forearm_stretch.# > forearm_twist.#@elbow~wrist
        root.x > thigh_stretch.#@hip leg_stretch.#@knee foot.#@ankle toes_01.#@ball
        c_traj > c_foot_ik.#@ankle!
        c_traj > c_leg_pole.#@pole!""",
        {"c_traj": "root", "root.x": "hips", "arm_twist.#": "twist", "c_leg_pole.#": "pole"},
    ),
    "Daz": (
        "l r",
        """> Genesis8@ground! hip@hips! abdomenLower@waist chestLower@chest neckLower@neck head@head lowerJaw@jaw
        chestLower > #Collar@collar #ShldrBend@shoulder #ShldrTwist@shoulder~elbow #ForearmBend@elbow
        #ForearmBend > #ForearmTwist@elbow~wrist #Hand@wrist
        hip > pelvis@hips #ThighBend@hip #ThighTwist@hip~knee #Shin@knee #Foot@ankle #Toe@ball
        head > #Eye@eye""",
        {"pelvis": "hips", "#ThighTwist": "twist", "#ForearmTwist": "twist", "lowerJaw": "face", "#Shin": "leg"},
    ),
    "Character Creator": (
        "L R",
        """> CC_Base_BoneRoot@ground! CC_Base_Hip@hips! CC_Base_Waist@waist CC_Base_Spine02@chest
        CC_Base_Spine02 > CC_Base_NeckTwist01@neck CC_Base_NeckTwist02@neck~head CC_Base_Head@head
        CC_Base_Head > CC_Base_FacialBone@head! CC_Base_#_Eye@eye
        CC_Base_Spine02 > CC_Base_#_Clavicle@collar CC_Base_#_Upperarm@shoulder! CC_Base_#_Forearm@elbow!
        CC_Base_#_Forearm > CC_Base_#_Hand@wrist
        CC_Base_#_Forearm > CC_Base_#_ForearmTwist01@elbow CC_Base_#_ForearmTwist02@elbow~wrist
        CC_Base_#_Forearm > CC_Base_#_ElbowShareBone@elbow
        CC_Base_Hip > CC_Base_Pelvis@hips CC_Base_#_Thigh@hip! CC_Base_#_Calf@knee! CC_Base_#_Foot@ankle
        CC_Base_#_Foot > CC_Base_#_ToeBase@ball
        CC_Base_#_Thigh > CC_Base_#_ThighTwist01@hip CC_Base_#_ThighTwist02@hip~knee""",
        {"CC_Base_Pelvis": "hips", "CC_Base_NeckTwist02": "neck", "CC_Base_#_ForearmTwist02": "twist"},
    ),
    "Maya, with IK and FK chains": (
        "lf rt",
        """> cog_jnt@hips spine_jnt@waist chest_jnt@chest neck_jnt@neck head_jnt@head
        chest_jnt > #_clav_jnt@collar #_shoulder_jnt@shoulder #_elbow_jnt@elbow #_wrist_jnt@wrist
        cog_jnt > #_hip_jnt@hip #_knee_jnt@knee #_ankle_jnt@ankle #_ball_jnt@ball
        cog_jnt > #_hip_fk@hip! #_knee_fk@knee! #_ankle_fk@ankle!
        cog_jnt > #_hip_ik@hip! #_knee_ik@knee! #_ankle_ik@ankle!
        > #_knee_PV@pole!""",
        {"cog_jnt": "hips", "#_knee_jnt": "leg", "#_knee_ik": "control", "#_knee_PV": "pole"},
    ),
    "MMD": (
        "左 右",
        """> 全ての親@ground! センター@centre! グルーブ@centre! 腰@hips! 上半身@waist 上半身2@chest 首@neck 頭@head
        頭 > #目@eye
        上半身2 > #肩P@collar! #肩@collar #肩C@shoulder! #腕@shoulder #腕捩@shoulder~elbow #ひじ@elbow
        #ひじ > #手捩@elbow~wrist #手首@wrist
        腰 > 下半身@waist #足D@hip #ひざD@knee #足首D@ankle #足先EX@ball
        下半身 > #足@hip! #ひざ@knee! #足首@ankle! #つま先@toe!
        全ての親 > #足ＩＫ@ankle! #つま先ＩＫ@toe!
        頭 > 後髪1@hair0 後髪2@hair1
        下半身 > #スカート1@skirt0 #スカート2@skirt1""",
        {
            "全ての親": "root",
            "下半身": "hips",
            "#手捩": "twist",
            "#足ＩＫ": "control",
            "#スカート1": "cloth",
            "頭": "head",
        },
    ),
}
for language, sides, words in [
    ("German", "links rechts", "Becken Brust Hals Kopf Oberarm Unterarm Hand Schenkel Wade Fuß Haar Umhang"),
    ("French", "gauche droite", "Bassin Torse Cou Tête Bras AvantBras Main Cuisse Tibia Pied_fin Cheveux Jupe"),
    ("Spanish", "izq der", "Cadera Pecho Cuello Cabeza Brazo Antebrazo Mano Muslo Pierna Pie Pelo Falda"),
    ("Russian", "левая правая", "Таз Грудь Шея Голова Рука Локоть Кисть Бедро Голень Стопа Волосы Юбка"),
    ("Chinese", "左 右", "骨盆 胸 脖子 头 上臂 前臂 手 大腿 小腿 脚 头发 裙子"),
    ("Korean", "왼 오른", "골반 가슴 목 머리 위팔 아래팔 손 허벅지 종아리 발 머리카락 치마"),
]:
    named = [f"{word}_#" if number in (4, 5, 6, 7, 8, 9, 11) else word for number, word in enumerate(words.split())]
    roles = {named[3]: "head", f"{named[10]}1": "hair", f"{named[11]}1": "cloth"}
    CONVENTIONS[language] = (sides, plain(*named), roles)


def build(sides, chains, weighted=True):
    """Without tips, as from a file that has none."""
    joints = {}
    for side, sign in zip(sides.split(), (1, -1), strict=True):
        for line in chains.replace("#", side).splitlines():
            parent, _, chain = (part.strip() for part in line.partition(">"))
            for name, _, place in (joint.partition("@") for joint in chain.split()):
                position = np.mean([PLACES[each] for each in place.rstrip("!").split("~")], axis=0) * [sign, 1, 1]
                joints.setdefault(name, (parent, position, float(place[-1] != "!")))
                parent = name
    parents, positions, weights = zip(*joints.values(), strict=True)
    indices = [list(joints).index(parent) if parent else -1 for parent in parents]
    return Skeleton(
        [name.replace("·", " ") for name in joints], indices, positions, None, weights if weighted else None
    )


def rig(convention, weighted=True):
    sides, chains, _ = CONVENTIONS[convention]
    return build(sides, chains, weighted)
