from tests.duplicates.footage import codes, noisy, pairs, put
from vidann import Library


def test_workers_find_copies_through_the_bucket(cluster_settings, start_service):
    start_service("work", processes=1)
    with Library(**cluster_settings) as library:
        put(library, {"a": codes(0, 30), "b": codes(1, 30)})
        assert not pairs(library)
        put(library, {"c": noisy(codes(0, 30)[7:17], 0), "d": codes(1, 30)})
        assert pairs(library) == {("c", "a"), ("d", "b")}
        library.remove("a")
        library.collect()
        put(library, {"e": codes(0, 30)})
        assert pairs(library) == {("c", "e"), ("d", "b")}
