"""Files that point at other files or addresses, and names that FFmpeg would take for addresses."""

import io
import os
import select
import socket
import struct
from contextlib import closing, suppress

import av
import pytest

from tests.media.clips import encode, pan, photograph, scene
from vidann import find_shots
from vidann.core.errors import InputError, UnreadableVideo
from vidann.features.keyframes.sift import WIDTH
from vidann.processes.decoder import Decoder
from vidann.settings import Settings

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no FIFOs, and allows no such names")


class Bait:
    """A listener on this machine, and a FIFO where the secret file would be."""

    def __init__(self, folder):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/secret.ts"
        self.file = folder / "secret.ts"
        os.mkfifo(self.file)

    def was_called(self):
        return bool(select.select([self.listener], [], [], 0)[0])


def box(name, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)


def reference_movie(target):
    reference = box(b"rdrf", bytes(4), b"url ", struct.pack(">I", len(target) + 1), target.encode(), b"\0")
    return box(b"moov", box(b"rmra", box(b"rmda", reference)))


def movie_with_its_pictures_elsewhere(path):
    """The track's data reference is replaced by an alias record, which names a file."""
    data = bytearray(encode(pan(1, 5), format="mov"))
    name = path.name.encode()
    alias = bytes(10) + b"\0".ljust(28, b"\0") + bytes(12) + (bytes([len(name)]) + name).ljust(64, b"\0") + bytes(16)
    alias += struct.pack(">HH", 1, 1) + bytes(16) + struct.pack(">HH", 2, 10) + b":secret.ts" + b"\xff\xff\0\0"
    entry, start = box(b"alis", bytes(4), alias), data.index(b"dref") + 12
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        field = data.rindex(parent, 0, start) - 4
        data[field : field + 4] = (int.from_bytes(data[field : field + 4]) + len(entry) - 12).to_bytes(4)
    data[start : start + 12] = entry
    data[data.index(b"mdat") + 4 : data.index(b"moov") - 4] = bytes(data.index(b"moov") - data.index(b"mdat") - 8)
    return bytes(data)


def references(bait):
    def to(target):
        return {
            "hls": f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{target}\n#EXT-X-ENDLIST\n".encode(),
            "hls-master": f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{target}\n".encode(),
            "ffconcat": f"ffconcat version 1.0\nfile {target}\n".encode(),
            "dash": (
                '<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
                'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period><AdaptationSet mimeType="video/mp4">'
                f'<Representation id="1"><BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>'
            ).encode(),
            "reference": reference_movie(target),
        }

    targets = {"relative": bait.file.name, "absolute": str(bait.file), "address": bait.address}
    session = f"v=0\no=- 0 0 IN IP4 127.0.0.1\ns=x\nc=IN IP4 127.0.0.1\nt=0 0\nm=video {bait.port} RTP/AVP 96\n"
    return {f"{kind}-{how}.mp4": data for how, target in targets.items() for kind, data in to(target).items()} | {
        "sdp.mp4": f"{session}a=rtpmap:96 H264/90000\n".encode(),
        "vobsub.mp4": b"# VobSub index file, v7 (do not modify this line!)\n",
        "alias.mov": movie_with_its_pictures_elsewhere(bait.file),
    }


@pytest.fixture
def bait(tmp_path, monkeypatch):
    """Whatever opened the FIFO or asked the listener would wait for ever, and be refused as a hang."""
    (tmp_path / "videos").mkdir()
    monkeypatch.chdir(tmp_path / "videos")
    monkeypatch.delenv("http_proxy", raising=False)
    bait = Bait(tmp_path / "videos")
    with bait.listener:
        yield bait


def write(files):
    for name, data in files.items():
        with open(name, "wb") as file:  # noqa: PTH123 (the names are relative on purpose)
            file.write(data)
    return list(files)


REFUSED = "for a playlist, give the videos|no video track|none of its frames decodes"


def test_ffmpeg_left_to_itself_takes_the_bait(bait):
    bait.file.unlink()
    files = references(bait)
    write(files | {"secret.ts": encode(pan(1, 5), format="mpegts"), "list.m3u8": files["hls-address.mp4"]})
    for name in ("ffconcat-relative.mp4", "concat:secret.ts|secret.ts"):
        with av.open(name) as unguarded:
            assert next(unguarded.decode(video=0))
    with suppress(av.FFmpegError):
        av.open("list.m3u8", options={"protocol_whitelist": "file,http,tcp"}, timeout=1)
    assert bait.was_called()


def test_no_reader_of_the_decoder_follows_a_reference(bait):
    with closing(Decoder(Settings())) as decoder:
        readers = (
            lambda name: decoder.shots(name, 1),
            lambda name: decoder.extract(name, "jec", 1),
            lambda name: decoder.keyframes(name, bytes(WIDTH), 1),
            lambda name: decoder.patches(name, "", 1),
        )
        for name in write(references(bait)):
            for read in readers:
                with pytest.raises(UnreadableVideo, match=REFUSED):
                    read(name)
            assert name == "alias.mov" or not decoder.holds_video(name)
    assert not bait.was_called()


def test_no_way_into_a_library_follows_a_reference(bait, library, clips):
    library.run(*clips.tagged.glob("cat*.mp4"))
    files = references(bait)
    for name in write(files):
        library.upload(f"uploaded-{name}", io.BytesIO(files[name]))
        for use in (library.suggest_now, lambda name: library.search(clip=name), lambda n: library.search(image=n)):
            with pytest.raises(InputError, match=REFUSED):
                use(name)
    write({"no-extension": files["ffconcat-relative.mp4"]})
    assert library.ingest(".").new == len(files)
    assert len(library.extract().set_aside) == 2 * len(files)
    assert not any("hangs" in problem.reason for problem in library.status().problems)
    assert not bait.was_called()


def test_a_name_is_only_a_name(bait, library):
    names = ["concat:secret.ts|a.mp4", "file:secret.ts", "pipe:0.mp4", f"tcp:127.0.0.1:{bait.port}.mp4", "-i.mp4"]
    videos = write({name: encode(pan(seed, 26)) for seed, name in enumerate(names)})
    write({f"frame{number:03}.png": photograph(scene(number), ".png") for number in range(9)})
    (still,) = write({"frame%03d.png": photograph(scene(1), ".png")})
    library.run(*videos, still)
    assert [library.show(name).duration for name in (*videos, still)] == [1] * len(videos) + [0]
    assert find_shots(videos[0]).duration == 1
    assert library.search(clip=videos[0]).moments[0].id == videos[0]
    assert not bait.was_called()
