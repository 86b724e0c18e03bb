"""Keeps the list of events up to date as rows, answers, edits and ground truth come, redoing only what they touch."""

import copy
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from slipwatch.model.batch import Batch
from slipwatch.model.compiled import Array, flat, whole
from slipwatch.model.events.amending import GroundTruth, Posted, amend, sketched
from slipwatch.model.events.blocks import RowBlock, changed_events, first_links, is_in, ledger_rows
from slipwatch.model.events.edits import EditHistory, named_events
from slipwatch.model.events.lineage import Lineage
from slipwatch.model.events.reasons import DOUBTFUL, why_alone
from slipwatch.model.events.records import Event, id_number, spell_id
from slipwatch.model.events.rivals import borne_out, lost_items
from slipwatch.model.events.sightings import post_hashes
from slipwatch.model.events.signs import Signs
from slipwatch.model.events.summary import counted_rows, summarise
from slipwatch.model.topic import Topic

_MOST_ROWS_HELD = 1_000_000
_OPENING = 3  # reports
_REPORTS = ["report", "follow-up"]
ANSWERED_NO = "it was answered no"
#: What is shown of an event's posts.
POSTS = pa.schema(
    {
        "id": pa.string(),
        "key": pa.string(),
        "time": pa.int64(),
        "author": pa.string(),
        "score": pa.float32(),
        "role": pa.string(),
        "copy": pa.bool_(),
        "place": pa.string(),
        "deaths": pa.int32(),
        "missing": pa.int32(),
        "injured": pa.int32(),
        "closure": pa.bool_(),
    }
)
#: The columns that say which rows an event shows, and those that are shown.
_FOR_POSTS = (
    *("event", "hash", "account", "copy_of", "answered", "provisional", "deleted", "lat", "firm", "name"),
    *("explicit", "named"),
    *(name for name in POSTS.names if name not in ("copy", "place")),
)
#: A post's event, and why it is in none that is listed.
WHEREABOUTS = pa.schema({"hash": pa.int64(), "event": pa.string(), "why_no_event": pa.string()})


@dataclass(frozen=True, eq=False)
class Members:
    """An event's posts. Later ledgers have the same object for as long as those stay as they are."""

    hashes: Array  # by time
    opening: list[str]  # the ids of the first few reports that are no copies


_NO_MEMBERS = Members(np.zeros(0, np.int64), [])


class Ledger:
    """Never changes: `updated` gives a new one. Events are named by number here; `spell_id` gives what people see."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        #: Those that are too doubtful to list, until an analyst takes them up.
        self.leads: list[Event] = []
        self.blocks: Mapping[Hashable, RowBlock] = {}
        self.answers: Mapping[int, bool] = {}
        self.edits = EditHistory()
        self.truth: GroundTruth | None = None
        self._homes: dict[int, int] = {}
        self._lineage = Lineage((), {}, self.edits)
        #: An event's summary, or the number of its posts where those alone would make no event.
        self._posted: dict[int, Posted | int] = {}
        self._members: dict[int, Members] = {}
        #: Each event as it would be with no other near it, the ground truth that it loses to those, and the result.
        self._alone: dict[int, Event] = {}
        self._lost: dict[int, frozenset[str]] = {}
        self._events: dict[int, Event] = {}
        self._unlisted: set[int] = set()

    def updated(
        self,
        blocks: Mapping[Hashable, RowBlock],
        answers: Mapping[int, bool],
        edits: EditHistory,
        truth: GroundTruth | None,
    ) -> "Ledger":
        """Takes all that there is now: blocks in the order of their making, and later answers by `post_hashes`."""
        if (blocks, answers, edits, truth) == (self.blocks, self.answers, self.edits, self.truth):
            return self
        new = copy.copy(self)
        new.blocks, new.answers, new.edits, new.truth = dict(blocks), answers, edits, truth
        edited = {event for edit in edits.differences(self.edits) for event in named_events(edit)}
        new._trace(self, edited)
        if regrouped := new._lineage.affected(new._regrouped(self)):
            new._summarise(regrouped)
        stale = regrouped | new._lineage.affected(edited)
        new._amend(stale if truth is self.truth else {*stale, *new._posted, *self._events})
        new._let_go()
        return new

    def with_edits(self, edits: EditHistory) -> "Ledger":
        return self.updated(self.blocks, self.answers, edits, self.truth)

    def event(self, spelt: str) -> Event | None:
        """The event that an id leads to, which may have been merged, or opened by an earlier post since."""
        return self._events.get(self._root(spelt))

    def signs(self, spelt: str) -> Signs | None:
        """What an event's posts show, unless it stands on the analyst's word alone."""
        posted = self._posted.get(self._root(spelt), 0)
        return None if isinstance(posted, int) else posted.whole.signs

    def linked_posts(self, spelt: str) -> Array:
        """The hash of every post that was linked to an event, even those that no longer count."""
        wanted = np.array(list(self._lineage.linked_as({self._root(spelt)})), np.int64)
        linked = (block.hashes[is_in(block.events, wanted)] for block in self._holding(set(wanted.tolist())))
        return np.concatenate([np.zeros(0, np.int64), *linked])

    def members(self, spelt: str) -> Members:
        return self._members.get(self._root(spelt), _NO_MEMBERS)

    def linker_ids(self, event: Event) -> list[int]:
        """The event's id, and any other under which the linker knows it."""
        own = self._lineage.own(id_number(event.id))
        return [own[0], *(self._homes[named] for named in own if named in self._homes)]

    def posts(self, ids: Sequence[str]) -> dict[str, pa.Table]:
        """Of each of these events, by time."""
        if not self.blocks:
            return {}
        rows, roots, _ = self._gather(set(map(self._root, ids)) & self._events.keys(), _FOR_POSTS)
        shown = _shown(rows).combine_chunks()
        return {spell_id(root): shown.take(own) for root, own in _shown_rows(rows, roots).items()}

    def whereabouts(self, posts: Array | None = None) -> pa.Table:
        """Of these posts, or of all, so far as they have counted as relevant. A round-up has a row for each event."""
        tables = [
            block.rows() if posts is None else block.rows().filter(held)
            for block in self.blocks.values()
            if posts is None or (held := is_in(block.hashes, posts)).any()
        ]
        if not tables:
            return WHEREABOUTS.empty_table()
        rows = pa.concat_tables(tables)
        events, hashes, found = self._lineage.events_of(rows)[0], flat(rows["hash"]), [WHEREABOUTS.empty_table()]
        for root in sorted(set(np.unique(events).tolist()) & self._events.keys() & self._members.keys()):
            why = "its event was dismissed" if self._events[root].status == "dismissed" else None
            why = DOUBTFUL if root in self._unlisted else why
            members = self._members[root].hashes
            own = members[is_in(members, hashes[events == root])]
            columns = [own, *(pa.repeat(pa.scalar(text, pa.string()), len(own)) for text in (spell_id(root), why))]
            found.append(pa.table(columns, schema=WHEREABOUTS))
        inside = pa.concat_tables(found)
        causes = self._dropped(rows) | {"an analyst took it out": (events == 0) & flat(rows["event"].is_valid())}
        why = pc.case_when(pc.make_struct(*causes.values()), *causes, why_alone(rows))
        outside = pa.table([rows["hash"], pa.nulls(len(rows), pa.string()), why], WHEREABOUTS.names)
        outside = outside.filter(~pc.field("hash").isin(whole(inside["hash"])))
        return pa.concat_tables([inside, _last_of_each(outside, ["hash"])])

    def unplaced(self, limit: int) -> pa.Table:
        """The newest reports that name no place and joined no event, without copies."""
        found = POSTS.empty_table()
        agreed = np.array([post for post, agreed in self.answers.items() if agreed], np.int64)
        linked_later = list(first_links(self.blocks.values(), agreed))
        for block in sorted(self.blocks.values(), key=lambda block: -block.newest):
            if len(found) >= limit and (not limit or block.newest < found["time"][-1].as_py()):
                break
            rows = block.rows().filter(
                pc.field("event").is_null()
                & pc.field("lat").is_null()
                & pc.field("copy_of").is_null()
                & pc.field("role").isin(_REPORTS)
            )
            rows = self._counting(rows)
            rows = rows.filter(~np.isin(flat(rows["hash"]), linked_later))
            found = _last_of_each(pa.concat_tables([found, _shown(rows)]), ["key", "id"])
            found = found.sort_by([("time", "descending"), ("id", "ascending")]).slice(0, limit)
        return found

    def _root(self, spelt: str) -> int:
        number = id_number(spelt)
        if (root := self._lineage.root(number)) in self._events or not number:
            return root
        return self._lineage.root(self._homes_of([number]).get(number, number))

    def _homes_of(self, ids: Iterable[int]) -> dict[int, int]:
        """For each id whose post has opened no event of that id, the one that the post joined."""
        links = first_links(self.blocks.values(), np.fromiter(ids, np.int64))
        return {post: events[0] for post, events in sorted(links.items()) if post not in events}

    def _trace(self, old: "Ledger", edited: set[int]) -> None:
        """Finds the lineage again, if anything that it rests on has changed."""
        if self.blocks == old.blocks and len(self.edits.log) > len(old.edits.log):
            self._homes = dict(sorted((old._homes | self._homes_of(edited)).items()))
            regroups = any(edit.into or edit.posts for edit in self.edits.differences(old.edits))
            if self._homes == old._homes and not regroups and edited.isdisjoint(self._homes.values()):
                return
        else:
            self._homes = self._homes_of(self.edits.by_event)
        absorbed = [merge for block in self.blocks.values() for merge in block.merges]
        self._lineage = Lineage(absorbed, self._homes, self.edits)

    def _regrouped(self, old: "Ledger") -> set[int]:
        """The events whose posts may differ from those in the old ledger."""
        touched = changed_events(set(old.blocks.values()), set(self.blocks.values()))
        if self._lineage is not old._lineage:
            touched |= self._lineage.differences(old._lineage)
        answers = set() if self.answers is old.answers else self.answers.items() ^ old.answers.items()
        posts = np.array([post for post, _ in answers], np.int64)
        accounts = np.array([edit.account for edit in self.edits.differences(old.edits) if edit.account], np.int64)
        for block in self.blocks.values() if len(posts) or len(accounts) else ():
            touched |= block.events_where(block.hashes, posts) | block.events_where(block.accounts, accounts)
        return touched | old._lineage.affected(touched)

    def _summarise(self, wanted: set[int]) -> None:
        """Finds the posts of these events again, and what they say."""
        self._posted = {root: posted for root, posted in self._posted.items() if root not in wanted}
        self._members = {root: members for root, members in self._members.items() if root not in wanted}
        if not self.blocks:
            return
        rows, roots, merged_in = self._gather(wanted)
        before_merges = is_in(roots, roots[merged_in]) & ~merged_in
        own = dict(summarise(rows.filter(before_merges), roots[before_merges])) if before_merges.any() else {}
        self._members |= _members(rows, roots)
        self._posted |= zip(*(side.tolist() for side in np.unique(roots, return_counts=True)), strict=True)
        self._posted |= {root: Posted(summary, own.get(root)) for root, summary in summarise(rows, roots)}

    def _holding(self, linked_as: set[int]) -> list[RowBlock]:
        return [block for block in self.blocks.values() if not block.distinct.isdisjoint(linked_as)]

    def _gather(self, roots: set[int], columns: Sequence[str] = ()) -> tuple[pa.Table, Array, Array]:
        """The rows that count for these events; for each its event, and whether an analyst's merge brought it.

        They have these `columns`, or else all.
        """
        wanted = self._lineage.linked_as(roots)
        rows = pa.concat_tables(block.rows() for block in self._holding(wanted) or [*self.blocks.values()][-1:])
        rows = rows.select(columns or rows.column_names)
        rows = self._counting(rows.filter(pc.is_in(rows["event"], pa.array(wanted, pa.int64()))))
        hashes, linked = flat(rows["hash"]), flat(rows["event"])
        events, merged_in = self._lineage.events_of(rows)
        keep = is_in(events, np.fromiter(roots, np.int64))
        if first := first_links(self.blocks.values(), hashes[flat(rows["answered"]) | flat(rows["provisional"])]):
            # A post that was linked again stays in its first event, with its latest row there that is final.
            again = np.flatnonzero(np.isin(hashes, list(first)))
            again = again[np.argsort(~flat(rows["provisional"])[again], kind="stable")]
            latest = {(hashes[row], linked[row]): row for row in again if linked[row] in first[hashes[row]]}
            keep[again] &= np.isin(again, list(latest.values()))
        rows = rows if keep.all() else rows.filter(keep)
        trusted = pa.array(self._by_accounts(rows, "trust"))
        return rows.append_column("trusted", trusted), events[keep], merged_in[keep]

    def _by_accounts(self, rows: pa.Table, action: str) -> Array:
        accounts = [account for account, edit in self.edits.standing.items() if edit.action == action]
        return np.isin(flat(rows["account"]), accounts)

    def _dropped(self, rows: pa.Table) -> dict[str, Array]:
        """Each reason for which a row does not count, and the rows that it holds for."""
        hashes, answered = flat(rows["hash"]), flat(rows["answered"])
        agreed, denied = ([post for post, answer in self.answers.items() if answer is side] for side in (True, False))
        withdrawn = answered.copy()
        withdrawn[answered] = ~np.isin(hashes[answered], agreed)
        return {
            "it was deleted": flat(rows["deleted"]),
            ANSWERED_NO: np.isin(hashes, denied),
            "its author is muted": self._by_accounts(rows, "mute"),
            "its answer was withdrawn": withdrawn,
        }

    def _counting(self, rows: pa.Table) -> pa.Table:
        dropped = np.logical_or.reduce(list(self._dropped(rows).values()))
        return rows.filter(~dropped) if dropped.any() else rows

    def _amend(self, stale: set[int]) -> None:
        amended = self._alone | {root: self._amended(root) for root in stale}
        self._alone = {root: event for root, event in amended.items() if event}
        lost = lost_items(self._alone, self._rivals())
        stale = stale | {root for root, _ in lost.items() ^ self._lost.items()}
        events, self._lost = dict(self._events), lost
        for root in stale:
            if (event := self._amended(root, lost[root]) if root in lost else self._alone.get(root)) is None:
                events.pop(root, None)
            elif event != events.get(root):
                events[root] = event
        self._events, self.events, self.leads = events, [], []
        leads = {root: event for root, event in events.items() if not self._stands_alone(root)}
        self._unlisted = leads.keys() - borne_out(leads, (events[root] for root in events.keys() - leads.keys()))
        for root, event in sorted(events.items(), key=lambda item: (item[1].start, item[1].id)):
            (self.leads if root in self._unlisted else self.events).append(event)

    def _rivals(self) -> Iterator[tuple[Event, frozenset[int]]]:
        """The events that may take ground truth from others, each with the news stories among its posts."""
        for root, event in self._alone.items():
            if self._stands_alone(root) and event.status != "dismissed":
                posted = self._posted.get(root, 0)
                yield event, frozenset() if isinstance(posted, int) else posted.whole.stories

    def _stands_alone(self, root: int) -> bool:
        """Whether it is listed with no help from ground truth."""
        posted = self._posted.get(root, 0)
        return isinstance(posted, int) or posted.whole.listed or bool(self._alone[root].edits)

    def _amended(self, root: int, lost: Collection[str] = ()) -> Event | None:
        if self._lineage.root(root) != root:
            return None
        id, merged, own = spell_id(root), self._lineage.merged(root), self._lineage.own(root)
        every = self.edits.of_events([root, *merged])
        # An event that joins another brings its notes. If the linker found them to be one it brings its other edits
        # too, but a dismissed slip does not take the larger event down.
        edits = [e for e in every if e.event == id or (id_number(e.event) in own and e.action != "dismiss")]
        basis: Posted | Event | int = self._posted.get(root, 0)
        if isinstance(basis, int):
            vouching = [e for e in edits if e.action != "split"] + [e for e in every if e.into == id and basis]
            if not (sketches := [edit.sketch for edit in vouching if edit.sketch]):
                return None
            basis = sketched(id, sketches[-1], basis)
        return replace(amend(basis, edits, self.truth, lost), merged=tuple(map(spell_id, merged)), edits=tuple(every))

    def _let_go(self) -> None:
        held = 0
        for block in sorted(self.blocks.values(), key=lambda block: -block.newest):
            if held > _MOST_ROWS_HELD:
                block.let_go()
            held += len(block.hashes)


def _shown_rows(rows: pa.Table, roots: Array) -> dict[int, Array]:
    """For each event, the rows that it shows, by time. One with no witness shows them all."""
    shown = {root: own for root, own, _ in counted_rows(rows, roots)}
    times = flat(rows["time"])
    for root in set(np.unique(roots).tolist()) - shown.keys():
        own = np.flatnonzero(roots == root)
        shown[root] = own[np.argsort(times[own], kind="stable")]
    return shown


def _members(rows: pa.Table, roots: Array) -> Iterator[tuple[int, Members]]:
    hashes, ids = flat(rows["hash"]), whole(rows["id"])
    is_report = flat(pc.and_(rows["copy_of"].is_null(), pc.is_in(rows["role"], pa.array(_REPORTS))))
    for root, own in _shown_rows(rows, roots).items():
        yield root, Members(hashes[own], [ids[row].as_py() for row in own[is_report[own]][:_OPENING]])


def _shown(rows: pa.Table) -> pa.Table:
    rows = rows.append_column("copy", rows["copy_of"].is_valid()).append_column("place", rows["name"])
    return rows.select(POSTS.names)


def _last_of_each(table: pa.Table, columns: list[str]) -> pa.Table:
    numbered = table.select(columns).append_column("row", pa.array(np.arange(len(table))))
    return table.take(numbered.group_by(columns).aggregate([("row", "max")])["row_max"])


def ledger_of(batches: Iterable[Batch], truth: pa.Table | None = None, topic: Topic | None = None) -> Ledger:
    """Of batches that `Grouping` has seen. Ground truth needs the topic."""
    blocks: dict[Hashable, RowBlock] = {}
    answers: dict[int, bool] = {}
    for batch in batches:
        rows, lessons = batch.records["events"], batch.lessons
        posts = pa.concat_tables(table.select(["id", "author"]) for table in (lessons, batch.posts))
        authors = posts["author"].take(pc.index_in(rows["id"], whole(posts["id"])))
        blocks[len(blocks)] = RowBlock(partial(ledger_rows, batch.key, rows, authors))
        hashes = post_hashes(batch.key, flat(lessons["id_hash"]))
        answers |= zip(hashes.tolist(), lessons["label"].to_pylist(), strict=True)
    ground_truth = GroundTruth(truth, topic) if truth is not None and topic else None
    return Ledger().updated(blocks, answers, EditHistory(), ground_truth)


def summarise_batches(
    batches: Iterable[Batch], truth: pa.Table | None = None, topic: Topic | None = None
) -> list[Event]:
    return ledger_of(batches, truth, topic).events
