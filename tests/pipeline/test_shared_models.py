"""Each library opened here stands for another machine, with its own cache, on real PostgreSQL and MinIO."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import insert

from tests.libraries import run_inline, write_manifest
from vidann import Library
from vidann.core.errors import Unavailable
from vidann.features import converted, runtime, siglip, siglip_text, tag_cache
from vidann.features.bake import bake
from vidann.features.encoders import ModelPlaces, encoder_identity, load_encoder, load_text_tower, model_files
from vidann.pipeline.care.collect import collect
from vidann.pipeline.extract import shared_models
from vidann.pipeline.extract.shared_models import deliver_models, ready_encoder, shared_tag_vectors
from vidann.storage.catalog import Now
from vidann.storage.encoders import use_encoder
from vidann.storage.schema import leases
from workers import models

SIGLIP, JEC = encoder_identity("siglip"), encoder_identity("jec")
MODELS = {"pictures-int8.onnx": b"pictures True " * 20, "text-int8.onnx": b"text True " * 20}


@pytest.fixture
def shared(database_url, bucket):
    return {"database_url": database_url, "object_store": f"s3://{bucket.name}/library", **bucket.settings}


@pytest.fixture
def machine(tmp_path, shared):
    with ExitStack() as stack:

        def open_(name, **settings):
            library = Library(tmp_path / name, **shared | {"model_cache": tmp_path / name / "models"} | settings)
            return stack.enter_context(library).services

        yield open_


@pytest.fixture
def conversions(monkeypatch):
    """Small stand-ins for SigLIP's towers, and a record of each one made."""
    made = []
    for module, tower in ((siglip, "pictures"), (siglip_text, "text")):

        def convert(places, int8, commit, tower=tower):
            made.append(tower)
            time.sleep(0.1)
            return f"{tower} {int8} ".encode() * 20

        monkeypatch.setattr(module, "convert", convert)
    monkeypatch.setattr(shared_models, "BLOCK_BYTES", 64)
    monkeypatch.setattr(shared_models, "POLL_SECONDS", 0.05)
    return made


def cached(services):
    return {path.name: path.read_bytes() for path in services.settings.model_cache.glob("*/*.onnx")}


def stored(services):
    return sorted(each.key for each in services.objects.list("models/"))


def test_a_second_machine_gets_the_real_models_with_the_hub_unreachable(machine, shared, tmp_path):
    first, second = ModelPlaces.default(), ModelPlaces(tmp_path / "empty", weights=tmp_path / "nowhere")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    settings = shared | {"home": tmp_path / "second", "model_cache": second.cache, "encoder": "siglip"}
    environment = os.environ | offline | {f"VIDANN_{name.upper()}": str(value) for name, value in settings.items()}

    def command():
        return subprocess.run([sys.executable, "-m", "workers", "models"], env=environment, capture_output=True)

    refused = command()
    assert (refused.returncode, b"could not be downloaded" in refused.stderr) == (1, True)
    deliver_models(machine("first", model_cache=first.cache), "siglip")
    assert command().returncode == 0
    frame = np.random.default_rng(0).integers(0, 256, (1, 224, 224, 3), np.uint8)
    assert np.array_equal(*(load_encoder("siglip", 1, places).encode(frame) for places in (first, second)))
    assert np.array_equal(*(load_text_tower("siglip", places).embed(["a cat"]) for places in (first, second)))


def test_machines_that_start_at_once_convert_once(machine, conversions):
    machines = [machine(str(number)) for number in range(5)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda services: deliver_models(services, "siglip"), machines))
    assert conversions == ["pictures", "text"]
    assert [cached(services) for services in machines] == [MODELS] * 5


def test_a_machine_that_only_suggests_gets_the_models_from_the_bucket(
    machine, shared, conversions, clips, tmp_path, monkeypatch
):
    tagged = write_manifest(
        tmp_path / "tagged.jsonl", [{"id": name, "title": "a cat", "tags": ["cat"]} for name in "abcde"]
    )
    with run_inline(Library(tmp_path / "second", **shared, model_cache=tmp_path / "empty")) as second:
        assert second.run(tagged).rebuilt.published
        # The quick encoder has no models of its own, so it is given these.
        monkeypatch.setattr(shared_models, "model_files", lambda _, *rest: model_files("siglip", *rest))
        deliver_models(machine("first"), "jec")
        second.suggest_now(next(clips.new.glob("*.mp4")))
        assert (cached(second.services), conversions) == (MODELS, ["pictures", "text"])


def test_the_turn_of_a_dead_converter_passes_on_when_its_lease_ends(machine, conversions):
    services = machine("a")
    with services.catalog.write() as db:
        ends = db.scalar(insert(leases).values(token="dead", expires_at=Now() + 1).returning(leases.c.expires_at))
    services.objects.put("scratch/siglip/converter", b"dead")
    deliver_models(services, "siglip")
    assert cached(services) == MODELS
    assert services.catalog.now() > ends


def test_a_failed_conversion_stores_nothing_and_holds_up_nobody(machine, conversions, monkeypatch):
    def fail(places, int8, commit):
        raise Unavailable("no hub")

    first, second = machine("a", lease_seconds=3600), machine("b")
    with monkeypatch.context() as patch:
        patch.setattr(siglip, "convert", fail)
        with pytest.raises(Unavailable, match="no hub"):
            deliver_models(first, "siglip")
    assert (stored(first), cached(first)) == ([], {})
    deliver_models(second, "siglip")
    assert cached(second) == MODELS


@pytest.mark.parametrize("damage", [b"", b"text True " * 19, b"text Fake " * 20], ids=["empty", "cut off", "changed"])
def test_a_damaged_object_is_never_used_and_is_replaced(machine, conversions, damage):
    first, second, third = map(machine, "abc")
    deliver_models(first, "siglip")
    first.objects.put(stored(first)[1], damage)
    deliver_models(second, "siglip")
    deliver_models(third, "siglip")
    assert cached(second) == cached(third) == MODELS
    assert conversions == ["pictures", "text", "text"]


def test_a_damaged_cache_is_mended_from_the_store_and_an_emptied_store_from_the_cache(machine, conversions):
    services = machine("a")
    deliver_models(services, "siglip")
    keys = stored(services)
    (services.settings.model_cache / SIGLIP / "text-int8.onnx").write_bytes(b"damaged")
    deliver_models(services, "siglip")
    services.objects.delete(keys)
    deliver_models(services, "siglip")
    assert (cached(services), stored(services), len(conversions)) == (MODELS, keys, 2)


def test_a_gpu_build_adds_float32_and_a_processor_never_takes_it(machine, conversions, monkeypatch):
    gpu, processor = map(machine, "ab")
    with monkeypatch.context() as patch:
        patch.setattr(runtime, "_gpus", lambda: ["CUDAExecutionProvider"])
        deliver_models(gpu, "siglip")
    deliver_models(processor, "siglip")
    assert cached(gpu)["text-float32.onnx"] == b"text False " * 20
    assert (cached(processor), len(conversions)) == (MODELS, 4)


def test_models_are_neither_collected_nor_ingested(machine, conversions, clips, bucket):
    services = machine("a", grace_seconds=0)
    deliver_models(services, "siglip")
    services.objects.put("models/clip.mp4", (clips.new / "upload-1.mp4").read_bytes())
    services.objects.put("scratch/litter/litter", b"litter")
    keys = stored(services)
    assert collect(services).deleted_objects == 1
    assert stored(services) == keys
    bucket.client.upload_file(str(clips.new / "upload-2.mp4"), bucket.name, "clip.mp4")
    with Library(**services.settings.export()) as library:
        library.ingest(f"s3://{bucket.name}")
        assert library.status().waiting == 1


def test_baked_models_and_jec_need_no_delivery(machine, conversions, monkeypatch, tmp_path):
    bake(tmp_path / "baked", ["siglip", "jec"])
    monkeypatch.setattr(converted, "BAKED", tmp_path / "baked")
    services = machine("a")
    for name in ("siglip", "jec"):
        deliver_models(services, name)
    assert (stored(services), cached(services), len(conversions)) == ([], {}, 2)


@pytest.mark.parametrize(
    ("in_use", "asked", "expected"),
    [(None, "", MODELS), (SIGLIP, "", MODELS), (JEC, "", {}), (JEC, "siglip", MODELS), ("siglip-00000000", "", {})],
    ids=["a new library", "its own", "jec", "about to change", "replaced by an upgrade"],
)
def test_the_command_follows_the_librarys_encoder(machine, conversions, monkeypatch, in_use, asked, expected):
    services = machine("a")
    if in_use:
        with services.catalog.write() as db:
            use_encoder(db, in_use)
    for name, value in (services.settings.export() | {"encoder": asked}).items():
        monkeypatch.setenv(f"VIDANN_{name.upper()}", "" if value is None else str(value))
    models.main()
    assert cached(services) == expected


def test_a_worker_fetches_what_it_lacks_and_then_asks_no_more(machine, conversions):
    first, second, embedded = machine("a"), machine("b"), machine("c", object_store="", database_url="")
    assert [ready_encoder(services, SIGLIP) for services in (first, second, embedded)] == ["siglip"] * 3
    assert (cached(second), stored(embedded), len(conversions)) == (MODELS, [], 2)
    first.objects.delete(stored(first))
    ready_encoder(second, SIGLIP)
    assert stored(first) == []


def test_each_new_machine_goes_on_with_the_tags_where_the_last_one_stopped(machine, conversions, monkeypatch):
    embedded, tags = [], [f"site tag {number}" for number in range(5)]

    def embed(texts):
        embedded.extend(texts)
        return np.float32([[int(text[-1]) + 1] * siglip_text.WIDTH for text in texts])

    def on_a_new_machine(name):
        return shared_tag_vectors(machine(name), SIGLIP)(tags)[:, 0].tolist()

    monkeypatch.setattr(siglip_text, "PROMPT", "{}")
    monkeypatch.setattr(siglip_text, "load", lambda *_, **__: SimpleNamespace(embed=embed))
    monkeypatch.setattr(tag_cache, "MAX_NEW_TAGS", 2)
    assert [on_a_new_machine(name) for name in "abc"] == [[1, 2, 0, 0, 0], [1, 2, 3, 4, 0], [1, 2, 3, 4, 5]]
    assert embedded == tags

    services = machine("d")
    services.objects.put(next(key for key in stored(services) if "/tags/" in key), b"damaged")
    assert on_a_new_machine("e") == [1, 2, 3, 4, 5]
    assert len(embedded) > len(tags)


def test_a_machine_with_no_hub_extracts_and_fits_without_being_prepared(machine, shared, clips, tmp_path):
    deliver_models(machine("first", model_cache=ModelPlaces.default().cache), "siglip")
    offline = shared | {"encoder": "siglip", "model_folder": tmp_path / "nowhere", "processes": 1}
    with Library(tmp_path / "b", model_cache=tmp_path / "extracting", **offline) as library:
        library.ingest(clips.new)
        assert library.extract().videos == 6
    with Library(tmp_path / "c", model_cache=tmp_path / "fitting", **offline) as library:
        library.add_tags("retinal scan")
        assert library.rebuild().published
