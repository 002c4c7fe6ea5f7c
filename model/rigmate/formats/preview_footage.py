"""The frames of a video that go beside a take in its preview."""

from PIL import Image

from ..core.arrays import Floats
from ..core.video import Video


def read_pictures(video: Video, times: Floats, size: tuple[int, int]) -> list[Image.Image]:
    """The nearest frame to each of the take's times, which rise from 0. None is larger than `size`."""
    from .video import read_frames  # imports PyAV, which other previews do without

    frames, pictures = read_frames(video, max(size)), []
    shown, following, picture = next(frames), next(frames, None), None
    for time in times * video.speed:
        while following and following.time - time < time - shown.time:
            shown, following, picture = following, next(frames, None), None
        if picture is None:
            picture = Image.fromarray(shown.pixels)
            picture.thumbnail(size)
        pictures.append(picture)
    return pictures
