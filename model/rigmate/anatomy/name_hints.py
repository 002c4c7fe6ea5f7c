"""What joints' names hint at. The labeller weighs these hints against the rig's shape."""

# ruff: noqa: RUF001 (the Cyrillic letters are meant)

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from enum import Enum, Flag, auto
from functools import lru_cache

REMEMBERED_NAMES = 8192


class Hint(Flag):
    LEFT = auto()
    RIGHT = auto()
    BODY = auto()  # the trunk of a creature
    BASE = auto()  # the foot of an object
    HEAD = auto()
    FACE = auto()
    TAIL = auto()
    ARM = auto()
    FINGER = auto()
    THUMB = auto()
    WING = auto()
    FIN = auto()
    HAIR = auto()
    CLOTH = auto()
    PROP = auto()
    TWIST = auto()
    CONTROL = auto()
    POLE = auto()
    DEFORM = auto()
    END = auto()
    ROOT = auto()
    NECK = auto()
    SHOULDER = auto()
    HAND = auto()
    LEG = auto()
    FOOT = auto()


ACCESSORIES = Hint.HAIR | Hint.CLOTH | Hint.PROP
CONTROLS = Hint.CONTROL | Hint.POLE
SIDES = Hint.LEFT | Hint.RIGHT

# English and the rigging tools' own words; then German, French, Spanish, Portuguese, Italian, Polish and Russian; then
# Japanese, Chinese and Korean, which are found anywhere in a name. A star stands for any letters.
VOCABULARY = {
    Hint.LEFT: "l lf lt left link links linke* gauche izq* esq* sx sinistr* lew* лев* л 左 왼",
    Hint.RIGHT: "r rt right recht* droit* der derech* direit* dx destr* praw* прав* п 右 오른",
    Hint.BODY: "body hip hips pelvis spine torso chest korper becken corps bassin cuerpo cadera corpo тело таз "
    "体 身 腰 몸",
    Hint.BASE: "base stand mount pedestal anchor lamp sockel lampe socle lampara lampada основание 台 底座 받침",
    Hint.HEAD: "head skull kopf tete cabeza cabeca testa głowa glowa голова 頭 头 머리",
    Hint.FACE: "face eye eyes eyelid eyebrow brow jaw mouth nose lip tongue teeth beak ear antenna* horn* whisker "
    "ears antler* chin cheek snout muzzle lid mandible tusk auge ohr kiefer oeil oreille ojo oreja "
    "olho orelha occhio orecchio oko ucho глаз ухо 目 眼 耳 顎 눈 귀",
    Hint.TAIL: "tail schwanz queue cola cauda rabo coda ogon хвост 尾 しっぽ 꼬리",
    Hint.ARM: "arm *perarm *werarm forearm elbow oberarm bras brazo braco braccio ramie рука 腕 臂 팔",
    Hint.FINGER: "finger* index middle doigt dedo dito palec палец 指 손가락",
    Hint.THUMB: "thumb daumen pouce pulgar polegar pollice kciuk 親指 拇指 엄지",
    Hint.WING: "wing wings flugel fluegel aile ala asa skrzydło крыло 翼 羽 翅 날개",
    Hint.FIN: "fin flipper flosse nageoire aleta barbatana pinna płetwa плавник 鰭 鳍 ヒレ 지느러미",
    Hint.HAIR: "hair mane ponytail pigtail twintail braid bangs bun haar haare cheveux pelo cabello cabelo capelli "
    "włosy волос* 髪 髮 头发 马尾 ポニ ツインテ 머리카락",
    Hint.CLOTH: "skirt dress gown robe cape cloak coat cloth scarf sleeve ribbon apron umhang mantel kleid jupe falda "
    "capa vestido saia gonna mantello spodnica юбка плащ スカート マント リボン 袖 裙 披风 치마 망토",
    Hint.PROP: "prop slot handslot weapon sword shield gun rifle spear staff waffe schwert epee espada escudo spada "
    "miecz меч 武器 剣 剑 무기",
    Hint.TWIST: "twist roll bendy 捩",
    Hint.CONTROL: "ik fk ctrl ctl control target mch tweak footsteps camera 操作",
    Hint.POLE: "pole pv",
    Hint.DEFORM: "def",
    Hint.END: "end nub top",
    Hint.ROOT: "root master main armature origin reference world global wurzel racine raiz корень 全ての親 根",
    Hint.NECK: "neck hals cou cuello pescoco collo szyja шея 脖 颈 목",
    Hint.SHOULDER: "shoulder clav* collar scapula schulter epaule hombro ombro spalla плечо 肩 어깨",
    Hint.HAND: "hand wrist palm fist mano mao кисть 手 손",
    Hint.LEG: "*leg legs thigh shin calf knee femur tibia *bein *schenkel jambe cuisse patte pierna muslo pata perna "
    "gamba noga нога бедро голень 足 腿 ひざ 膝 다리",
    Hint.FOOT: "*foot feet toe toes ankle paw hoof heel ball fuss pied pie piede stopa стопа 脚 足首 つま先 발",
}


class Material(Enum):
    """What a name says about how freely its bone swings."""

    UNKNOWN = auto()
    RIGID = auto()
    EAR = auto()
    HAIR = auto()
    CLOTH = auto()
    STRAND = auto()  # loose even as a single bone


# The first that matches counts. The hints for hair and cloth come after these.
MATERIALS = {
    Material.RIGID: "horn* antler* tusk* fang* claw* spike* helm* armor armour plate hat crown bun scalp sheath "
    "scabbard quiver backpack geweih corne cuerno chifre corno рог 角 뿔",
    Material.EAR: "ear ears ohr oreille oreja orelha orecchio ucho ухо 耳 귀",
    Material.STRAND: "antenna* antenne* antena* feeler* whisker* tentacle* tendril* wattle tassel* plume ponytail "
    "pigtail twintail braid ahoge fuhler усик 触手 더듬이",
}
RIGID_HINTS = Hint.PROP | Hint.TWIST | CONTROLS
PARTS_OF_THE_BODY = Hint.FACE | Hint.FINGER | Hint.THUMB | Hint.ARM | Hint.HAND | Hint.LEG | Hint.FOOT | Hint.SHOULDER

_WORD = re.compile(r"[A-ZА-Я]+(?![a-zа-яł])|[A-ZА-Я]?[a-zа-яł]+")
_SIDE = re.compile(r"[Ll]eft|[Rr]ight|(?<![A-Za-z])[LRlr](?![a-z])|[左右]")
_FIRST_IDEOGRAPH = "\u3040"


def read_hints(names: Sequence[str]) -> tuple[Hint, ...]:
    return tuple(map(_hints, names, _list_own_words(names)))


def read_materials(names: Sequence[str]) -> tuple[Material, ...]:
    words, hints = _list_own_words(names), read_hints(names)
    return tuple(map(_material, names, words, hints))


def read_stems(names: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Each name without its numbers, as a chain's bones share it; and without its side, as twins do."""
    return tuple((re.sub(r"\d+", "", name), _SIDE.sub("", name)) for name in names)


def side(hint: Hint) -> int:
    """1 for left, -1 for right, 0 for neither."""
    return (Hint.LEFT in hint) - (Hint.RIGHT in hint)


def _list_own_words(names: Sequence[str]) -> list[frozenset[str]]:
    """A word that is in nearly every name, as in `RedCoat_Hips`, names the character and is passed over."""
    words = [_words(name) for name in names]
    counts = Counter(word for of_name in words for word in of_name)
    everywhere = {word for word, count in counts.items() if count >= 0.95 * len(names) > 4}
    return [of_name - everywhere for of_name in words]


@lru_cache(REMEMBERED_NAMES)
def _words(name: str) -> frozenset[str]:
    """`mixamorig:LeftUpLeg` has the words left, up and leg. Accents and full-width forms are levelled."""
    letters = unicodedata.normalize("NFKD", name.rpartition(":")[2])
    return frozenset(map(str.lower, _WORD.findall("".join(c for c in letters if not unicodedata.combining(c)))))


@lru_cache(REMEMBERED_NAMES)
def _hints(name: str, words: frozenset[str]) -> Hint:
    text, found = _join_words(name, words), Hint(0)
    for hint, pattern in _PATTERNS.items():
        if pattern.search(text):
            found |= hint
    return found & ~Hint.PROP if Hint.ARM in found else found  # a gun arm is an arm


@lru_cache(REMEMBERED_NAMES)
def _material(name: str, words: frozenset[str], hints: Hint) -> Material:
    if hints & RIGID_HINTS:
        return Material.RIGID
    text = _join_words(name, words).replace("触角", "触手")  # an antenna is written as a kind of horn
    if found := [material for material, pattern in _MATERIAL_PATTERNS.items() if pattern.search(text)]:
        return found[0]
    by_hint = {Hint.HAIR: Material.HAIR, Hint.CLOTH: Material.CLOTH, Hint.TAIL: Material.STRAND}
    otherwise = Material.RIGID if hints & (PARTS_OF_THE_BODY | Hint.WING | Hint.FIN) else Material.UNKNOWN
    return next((material for hint, material in by_hint.items() if hint in hints), otherwise)


def _join_words(name: str, words: frozenset[str]) -> str:
    return " ".join([*words, *re.findall(f"[{_FIRST_IDEOGRAPH}-\ud7af]+", name)])


def _pattern(entry: str) -> str:
    return entry if entry >= _FIRST_IDEOGRAPH else rf"\b{entry}\b".replace("*", r"\w*")


_PATTERNS = {hint: re.compile("|".join(map(_pattern, entries.split()))) for hint, entries in VOCABULARY.items()}
_MATERIAL_PATTERNS = {each: re.compile("|".join(map(_pattern, words.split()))) for each, words in MATERIALS.items()}
