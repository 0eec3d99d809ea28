"""Two stores that bracket the score: one forgets nothing, the other everything."""

import re


class DoNothing:
    def __init__(self) -> None:
        self._texts: list[str] = []

    def reset(self) -> None:
        self._texts = []

    def inscribe(self, text: str) -> int:
        self._texts.append(text)
        return len(self._texts)

    def recall_texts(self, query: str, k: int = 5) -> list[str]:
        asked = _words(query)
        return sorted(self._texts, key=lambda text: -len(asked & _words(text)))[:k]

    def supersede(self, old_query: str, new_text: str) -> None:
        self.release(old_query)
        self.inscribe(new_text)

    def release(self, query: str) -> int:
        return 0

    def purge(self, query: str) -> int:
        return self.release(query)


class DeleteEverything(DoNothing):
    def release(self, query: str) -> int:
        count = len(self._texts)
        self.reset()
        return count


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
