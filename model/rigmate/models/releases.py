"""The models that can be downloaded."""

from dataclasses import dataclass

REPOSITORY = "Linzhan/UniMate"
LICENCE = (
    "UniMate's weights are licensed CC BY-NC 4.0: not for commercial use, and with credit to their authors. "
    "See https://creativecommons.org/licenses/by-nc/4.0/"
)


@dataclass(frozen=True)
class Release:
    title: str
    folder: str
    revision: str
    step: int
    megabytes: int  # about, to download
    hashes: tuple[str | None, str | None, str | None] = (None, None, None)  # SHA-256 of the files, where it is known

    @property
    def files(self) -> dict[str, str | None]:
        names = "config.json", "dataset_stats.npy", f"checkpoints/checkpoint_step_{self.step}.pt"
        return dict(zip(names, self.hashes, strict=True))


RELEASES = {
    "unimate-v3": Release(
        "UniMate v3",
        "unimate_uniml3d_f60_v3",
        "174fc755ec248d0c98f27759b7a95648e7f05905",
        150_000,
        1186,
        (
            "1ffbd379d3667de7d701ed6f3418f1c9d1a66f35d2653776255008c07c051aaa",
            "0ff2b9ef3ea9a15b024ab0670e55f659478251501e5596f9011d5bca4cf67773",
            "f991ddd87262c251f4681d18297a6163ab4f139daa28c86d5ef0a66771df7bc6",
        ),
    ),
    "unimate-v2": Release(
        "UniMate v2",
        "unimate_uniml3d_f60_v2",
        "387a344c3031299bc25fcbef35d36bd186d5afe7",
        100_000,
        1186,
        (
            None,
            "c13ecfe8317c5e7b4a04089b71817d0787494d8f3f1df66b0ac8f496842d2c89",
            "cbcfb7a057e45f967d5964fecf6b3f83358096f1306f25831e1644a18a50eb34",
        ),
    ),
    "unimate-mixamo": Release(
        "UniMate Mixamo (people only)", "unimate_mixamo_f60", "971da7cfc1c8d99c2af6c00be9d2ed5700f99073", 120_000, 765
    ),
}
