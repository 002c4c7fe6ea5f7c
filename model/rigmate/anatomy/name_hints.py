"""What joints' names hint at. Geometry decides, and names only break ties."""

# ruff: noqa: RUF001 (the Cyrillic letters are meant)

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from enum import Flag, auto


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


ACCESSORIES = Hint.HAIR | Hint.CLOTH | Hint.PROP
CONTROLS = Hint.CONTROL | Hint.POLE
WEIGHTLESS_LIMB = Hint.WING | Hint.FIN | Hint.FACE

# English and the rigging tools' own words; then German, French, Spanish, Portuguese, Italian, Polish and Russian; then
# Japanese, Chinese and Korean, which are found anywhere in a name. A star stands for any ending.
VOCABULARY = {
    Hint.LEFT: "l lf lt left link links linke* gauche izq* esq* sx sinistr* lew* лев* л 左 왼",
    Hint.RIGHT: "r rt right recht* droit* der derech* direit* dx destr* praw* прав* п 右 오른",
    Hint.BODY: "body hip hips pelvis spine torso chest korper becken corps bassin cuerpo cadera corpo тело таз "
    "体 身 腰 몸",
    Hint.BASE: "base stand mount pedestal anchor lamp sockel lampe socle lampara lampada основание 台 底座 받침",
    Hint.HEAD: "head skull kopf tete cabeza cabeca testa głowa glowa голова 頭 头 머리",
    Hint.FACE: "face eye eyes eyelid eyebrow brow jaw mouth nose lip tongue teeth beak ear antenna horn whisker "
    "auge ohr kiefer oeil oreille ojo oreja olho orelha occhio orecchio oko ucho глаз ухо 目 眼 耳 顎 눈 귀",
    Hint.TAIL: "tail schwanz queue cola cauda rabo coda ogon хвост 尾 しっぽ 꼬리",
    Hint.ARM: "arm upperarm forearm oberarm bras brazo braco braccio ramie рука 腕 臂 팔",
    Hint.FINGER: "finger* index middle doigt dedo dito palec палец 指 손가락",
    Hint.THUMB: "thumb daumen pouce pulgar polegar pollice kciuk 親指 拇指 엄지",
    Hint.WING: "wing wings flugel fluegel aile ala asa skrzydło крыло 翼 羽 翅 날개",
    Hint.FIN: "fin flipper flosse nageoire aleta barbatana pinna płetwa плавник 鰭 鳍 ヒレ 지느러미",
    Hint.HAIR: "hair mane ponytail pigtail twintail braid bangs haar haare cheveux pelo cabello cabelo capelli włosy "
    "волос* 髪 髮 头发 马尾 ポニ ツインテ 머리카락",
    Hint.CLOTH: "skirt dress gown robe cape cloak coat cloth scarf sleeve ribbon apron umhang mantel kleid jupe falda "
    "capa vestido saia gonna mantello spodnica юбка плащ スカート マント リボン 袖 裙 披风 치마 망토",
    Hint.PROP: "prop slot handslot weapon sword shield gun rifle spear staff waffe schwert epee espada escudo spada "
    "miecz меч 武器 剣 剑 무기",
    Hint.TWIST: "twist roll bendy 捩",
    Hint.CONTROL: "ik ctrl ctl control target mch tweak footsteps camera 操作",
    Hint.POLE: "pole pv",
    Hint.DEFORM: "def",
    Hint.END: "end nub top",
}

_WORD = re.compile(r"[A-ZА-Я]+(?![a-zа-яł])|[A-ZА-Я]?[a-zа-яł]+")
_FIRST_IDEOGRAPH = "\u3040"


def read_hints(names: Sequence[str]) -> tuple[Hint, ...]:
    """A word that is in nearly every name, as in `RedCoat_Hips`, names the character and is passed over."""
    words = [_words(name) for name in names]
    counts = Counter(word for of_name in words for word in of_name)
    everywhere = {word for word, count in counts.items() if count >= 0.95 * len(names) > 4}
    return tuple(_hints(name, of_name - everywhere) for name, of_name in zip(names, words, strict=True))


def side(hint: Hint) -> int:
    """1 for left, -1 for right, 0 for neither."""
    return (Hint.LEFT in hint) - (Hint.RIGHT in hint)


def _words(name: str) -> set[str]:
    """`mixamorig:LeftUpLeg` has the words left, up and leg. Accents and full-width forms are levelled."""
    letters = unicodedata.normalize("NFKD", name.rpartition(":")[2])
    return {word.lower() for word in _WORD.findall("".join(c for c in letters if not unicodedata.combining(c)))}


def _hints(name: str, words: set[str]) -> Hint:
    text = " ".join([*words, *(run for run in re.findall(f"[{_FIRST_IDEOGRAPH}-\ud7af]+", name))])
    found = Hint(0)
    for hint, pattern in _PATTERNS.items():
        if pattern.search(text):
            found |= hint
    return found & ~Hint.PROP if Hint.ARM in found else found  # a gun arm is an arm


def _pattern(entry: str) -> str:
    return entry if entry >= _FIRST_IDEOGRAPH else rf"\b{entry}\b".replace("*", r"\w*")


_PATTERNS = {hint: re.compile("|".join(map(_pattern, entries.split()))) for hint, entries in VOCABULARY.items()}
