from prometheus_client import CollectorRegistry

from tests.libraries import copy_clips, run_inline
from vidann import Library
from vidann.library.metrics import LibraryCollector


def test_metrics_follow_the_library_and_say_when_it_is_down(database_url, postgres, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos")
    (folder / "broken.mp4").write_text("no")
    registry = CollectorRegistry()

    def value(name, **labels):
        return registry.get_sample_value(f"vidann_{name}", labels)

    with run_inline(Library(tmp_path / "library", database_url=database_url)) as library:
        registry.register(LibraryCollector(library))
        library.ingest(folder, backfill=True)
        library.ingest(clips.new)
        assert [value("backlog_videos", step="extract", lane=lane) for lane in ("live", "backfill")] == [6, 13]
        assert value("oldest_waiting_seconds", step="extract", lane="live") > 0
        assert value("snapshot_age_seconds") is None

        library.run()
        assert value("backlog_videos", step="extract", lane="backfill") == 0
        assert (value("extracted_videos_total", lane="backfill"), value("annotated_videos_total", lane="live")) == (
            12,
            6,
        )
        assert (value("failures_total", result="set_aside"), value("set_aside_videos")) == (1, 1)
        assert value("upload_to_suggestion_seconds_bucket", lane="live", le="600.0") == 6
        assert value("snapshot_age_seconds") > 0
        assert (value("shard_coverage"), value("up", service="catalog")) == (0, 1)

        postgres.stop()
        try:
            assert (value("up", service="catalog"), value("videos")) == (0, None)
        finally:
            postgres.start()
