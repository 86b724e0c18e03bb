"""The names of the files that Slipwatch writes in a workspace.

A workspace may share its folder with the user's files. No other name is ever removed, backed up or passed over as
input, so whoever adds a kind of file adds its pattern here.
"""

import re

from slipwatch.workspace.manifest import PARTS

MANIFEST, REGISTRY = "manifest.json", "registry.json"
#: Its files keep the user's names for them, so the folder has a name that none of the user's would.
GAZETTEERS = "kept-gazetteers"
#: The folders in which a file of ours that the manifest does not name is the litter of a run that never committed.
JOB_FOLDERS = (*PARTS, "snapshots", "rejects", "scratch")

_BY_CONTENT = r"[0-9a-f]{24}\.(avro|npz)"
_DRAFT = r"([^/]+/)*\.[0-9a-f]{32}\.draft"
#: A file of a segment or a snapshot.
BATCH_FILE = re.compile(
    rf"({'|'.join(PARTS)}|snapshots)/(?P<key>[a-z0-9-]*-[0-9a-f]{{12}})/(?P<number>\d{{8,}})(-[0-9a-f]+)?\.(avro|npz)"
)
_JOB = re.compile(rf"{BATCH_FILE.pattern}|rejects/{_BY_CONTENT}|scratch/[0-9a-f-]{{8,}}\.(arrow|npz)|{_DRAFT}")
_LASTING = re.compile(
    "|".join(
        [
            re.escape(REGISTRY),
            rf"(models|training|given|truth)/([^/]+/)?{_BY_CONTENT}",
            r"(inbox|forgotten)/[a-z]+/\d+-[0-9a-f]{8}\.(avro|json|npz)",
            r"inbox/answers/[^/.][^/]*\.avro",
            r"forgotten/(tombstones|words)\.npz",
            r"forgotten/notes\.json",
            r"inbox/edits/\d+\.json",
            r"outbox/alerts(-\d+)?\.json",
            r"cursors/[0-9a-f]{16}\.json",
            rf"{GAZETTEERS}/[^/.][^/]*",
        ]
    )
)
_RUNNING = re.compile(
    rf"{re.escape(MANIFEST)}|locks/(detect|retrain|upkeep)(\.job)?|live/(status\.json|journal\.db(-journal)?)"
)


def is_job_file(name: str) -> bool:
    """Whether a name in one of `JOB_FOLDERS` is one that the job gives."""
    return bool(_JOB.fullmatch(name))


def is_lasting(name: str) -> bool:
    """Whether it is a file of ours that counts without being named in the manifest."""
    return bool(_LASTING.fullmatch(name))


def is_own(name: str) -> bool:
    """Whether Slipwatch gives files this name."""
    return is_job_file(name) or is_lasting(name) or bool(_RUNNING.fullmatch(name))
