"""Cutting a long run of word pieces into overlapping windows."""

from typing import NamedTuple


class Window(NamedTuple):
    """The pieces that are read together, and those of them that no other window sees better."""

    read: slice
    owned: slice

    @property
    def owned_within(self) -> slice:
        return slice(self.owned.start - self.read.start, self.owned.stop - self.read.start)

    def moved(self, by: int) -> "Window":
        return Window(*(slice(part.start + by, part.stop + by) for part in self))


def cut_windows(piece_count: int, room: int) -> list[Window]:
    margin = room // 5
    starts = range(0, max(piece_count - 2 * margin, 1), room - 2 * margin)
    return [
        Window(
            slice(start, min(start + room, piece_count)),
            slice(
                start + margin if start else 0,
                piece_count if start == starts[-1] else start + room - margin,
            ),
        )
        for start in starts
    ]
