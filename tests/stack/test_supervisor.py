import sys

import pytest

from stack.cluster import Cluster
from stack.host import StackError
from stack.servers import Program, wait_until
from stack.services import inherited


def test_a_service_that_cannot_start_is_named_and_starts_once_its_server_is_back(tmp_path):
    cluster, back, started = Cluster(tmp_path), tmp_path / "back", tmp_path / "started"
    service = Program("needy", ["sh", "-c", f"test -e {back} && touch {started} && exec {sys.executable} -c 'input()'"])
    process = cluster.supervisor.launch([service], inherited(), tmp_path)
    try:
        cluster.supervisor.start("needy")
        # By then, Supervisor would by default have given it up for good.
        with pytest.raises(StackError, match="needy cannot start"):
            cluster.wait(started.exists, "the service")
        back.touch()
        wait_until(started.exists, "It was not started again.")
    finally:
        process.terminate()
        process.wait()
