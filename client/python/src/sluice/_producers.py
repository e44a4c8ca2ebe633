"""Producer names that later calls can carry on with."""

import os
import secrets
import threading

_MOST_IDLE = 256


def fresh_producer() -> str:
    return secrets.token_hex(16)


class Producers:
    """Lends each producer to one call at a time.

    A model remembers a bounded number of producers, so a new one for every small call would
    push out those of other clients.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # The process id keeps a forked child from using its parent's numbers.
        self._idle: list[tuple[tuple[int, str], str, int]] = []

    def borrow(self, model: str) -> tuple[str, int]:
        """Returns a producer and its next sequence number."""
        wanted = (os.getpid(), model)
        with self._lock:
            for place, (owner, producer, sequence) in enumerate(self._idle):
                if owner == wanted:
                    del self._idle[place]
                    return producer, sequence
        return fresh_producer(), 1

    def give_back(self, model: str, producer: str, sequence: int) -> None:
        with self._lock:
            self._idle.insert(0, ((os.getpid(), model), producer, sequence))
            del self._idle[_MOST_IDLE:]
