"""The rules against the real exporter, the manual, and promtool's cases."""

import re

import yaml
from prometheus_client import CollectorRegistry

from stack.host import ROOT
from tests.libraries import copy_clips, run_inline
from vidann import Library
from vidann.library.metrics import LibraryCollector

RULES = yaml.safe_load((ROOT / "helm/vidann/files/alerts.yaml").read_text())["groups"][0]["rules"]


def test_every_series_and_label_in_the_rules_is_exported(cluster_settings, clips, tmp_path):
    registry = CollectorRegistry()
    with run_inline(Library(**cluster_settings | {"broker_url": None})) as library:
        library.run(copy_clips(clips, tmp_path / "videos"))
        library.ingest_scheduled()
        library.end_backup(library.begin_backup())
    with Library(**cluster_settings) as library:
        registry.register(LibraryCollector(library))
        samples = [sample for metric in registry.collect() for sample in metric.samples]

    for rule in RULES:
        selectors = re.findall(r'(vidann_\w+)(?:\{(\w+)!?="(\w+)"\})?', rule["expr"])
        assert len(selectors) > 0
        assert sum(bool(label) for _, label, _ in selectors) == rule["expr"].count("{")
        for name, label, value in selectors:
            assert any(s.name == name and s.labels.get(label, "") == value for s in samples), (name, label, value)
        labels = {label for sample in samples if sample.name == selectors[0][0] for label in sample.labels}
        assert labels >= set(re.findall(r"\$labels\.(\w+)", rule["annotations"]["summary"]))

    values = {sample.name: sample.value for sample in samples}
    assert (values["vidann_ingests_total"], values["vidann_unsaved_journal_entries"]) == (1, 0)


def test_every_alert_has_a_section_of_the_manual_and_a_case():
    alerts = [rule["alert"] for rule in RULES]
    assert re.findall(r"^### (\w+)$", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE) == alerts
    assert set(re.findall(r'alertname="(\w+)"', (ROOT / "tests/deploy/alert_cases.yaml").read_text())) == set(alerts)
