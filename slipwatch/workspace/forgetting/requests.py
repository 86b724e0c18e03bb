"""What `slipwatch forget` was asked for, as marks. An id alone may stand for different posts under different keys."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.files import avro
from slipwatch.formats.readers.drafts import Deletion
from slipwatch.model.errors import SlipwatchError
from slipwatch.workspace.deletions import leave_deletions, leave_marks
from slipwatch.workspace.segments import find_posts
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.tombstones import Marks

#: An id of this length is a platform's, which no other post has. A shorter one may be a row's number in some file.
_PLATFORM_ID = 12


def posts_named(workspace: Workspace, ids: Sequence[str], key: str | None) -> pa.Table:
    """The stored posts with these ids. Raises SlipwatchError if an id is ambiguous, or the key has no such post."""
    manifest = workspace.manifest()
    keys = sorted({segment.key for segment in manifest.segments})
    found = (find_posts(workspace, manifest, one, ids) for one in ([key] if key else keys))
    posts = pa.concat_tables([avro.empty_table("archive"), *found])
    if key and (missing := set(ids) - set(posts["id"].to_pylist())):
        raise SlipwatchError(f"{workspace.root} has no post {min(missing)} under the key {key}; nothing was forgotten")
    _refuse_ambiguous(posts)
    return posts


def request_deletion(workspace: Workspace, posts: pa.Table, ids: Sequence[str], authors: Sequence[str]) -> None:
    """Leaves the request in the inbox. It covers these `posts` and `authors`, and all that has a platform's id."""
    stored = set(posts["id"].to_pylist())
    unique = [one for one in ids if one not in stored or len(one) >= _PLATFORM_ID]
    leave_deletions(workspace, [*map(Deletion, unique), *(Deletion(None, name) for name in authors)], lasting=True)
    if len(numbered := posts.filter(~np.asarray(pc.is_in(posts["id"], pa.array(unique, pa.string()))))):
        leave_marks(workspace, Marks.of_posts(numbered), lasting=True)


def _refuse_ambiguous(posts: pa.Table) -> None:
    """An id whose posts all have one text is one post, which was read under several keys."""
    by_id = posts.group_by("id").aggregate([("text", "count_distinct"), ("key", "list")])
    for row in by_id.filter(pc.field("text_count_distinct") > 1).slice(0, 1).to_pylist():
        raise SlipwatchError(
            f"different posts have the id {row['id']}, under the keys {', '.join(sorted(row['key_list'])[:10])}; "
            "choose one with --key. Nothing was forgotten"
        )
