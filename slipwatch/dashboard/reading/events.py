"""A reader of events that takes posts from the dashboard's memory."""

import pyarrow as pa

from slipwatch.dashboard.reading.segments import SegmentCache
from slipwatch.workspace.events import EventReader
from slipwatch.workspace.manifest import Segment
from slipwatch.workspace.store import Workspace


class CachingReader(EventReader):
    """Quotes posts without reading their segments again, as briefings and downloads do for every event."""

    def __init__(self, workspace: Workspace, cache: SegmentCache) -> None:
        super().__init__(workspace)
        self._cache = cache

    def stored(self, segment: Segment, part: str) -> pa.Table:
        return self._cache.posts(segment)
