"""The child's side: answer calls until the parent goes."""

import os
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, NoReturn

from vidann.core.errors import error_to_json
from vidann.processes.channel import Message, receive, send

PULSE_SECONDS = 0.25


def serve(answer: Callable[[str, dict[str, Any]], Message], pulse: dict[str, Any] | None = None) -> NoReturn:
    """`pulse` is sent to the parent whenever it has changed."""
    requests_pipe, answers_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a native library prints must stay out of the pipe.
    requests: SimpleQueue[Message] = SimpleQueue()
    turn = threading.Lock()

    def say(message: Message) -> None:
        with turn:
            try:
                send(answers_pipe, message)
            except OSError:
                os._exit(0)

    def listen() -> None:
        while request := receive(requests_pipe):
            requests.put(request)
        os._exit(0)  # The parent has gone, however busy this process is.

    def beat(state: dict[str, Any]) -> None:
        said = None
        while True:
            time.sleep(PULSE_SECONDS)
            if state != said:
                say(Message({"pulse": (said := dict(state))}))

    threading.Thread(target=listen, daemon=True).start()
    if pulse is not None:
        threading.Thread(target=beat, args=[pulse], daemon=True).start()
    while True:
        request = requests.get().body
        try:
            say(answer(request["name"], request["arguments"]))
        except Exception as error:
            say(Message({"error": error_to_json(error)}))
