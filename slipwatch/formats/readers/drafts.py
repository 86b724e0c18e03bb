"""A post's fields as they were found, before their values are read."""

from dataclasses import dataclass
from typing import Any

import msgspec

from slipwatch.formats.readers.names import LATITUDE, LONGITUDE, Names, usual

#: A table of comments may repeat the fields of what they are under, so a comment's own come first.
POST_NAMES: Names = {
    "id": usual(
        "reply_id comment_id id_str tweet_id_str tweet_id status_id post_id id platform_id message_id content_id mcl_id"
        " uri guid cid aweme_id video_id"
    ),
    "time": usual(
        "comment_time comment_date comment_created_at comment_published_at time_parsed date_unixtime timestamp_utc"
        " time created_at timestamp tweet_created_at datetime date_time creation_time created_time created_utc"
        " post_created created posted_at published_at published posted timestamp_ms tweet_time post_time time_utc"
        " created_at_utc date created_date creation_date post_date tweet_date date_posted pub_date publish_date"
        " post_created_date post_created_time date_created published_date publish_time create_time taken_at"
        " taken_at_timestamp fecha hora datum zeit uhrzeit heure data ora tanggal waktu tarih дата 发布时间 时间 日期"
        " 投稿日時 日時 작성일 날짜 التاريخ"
    ),
    "text": usual(
        "comment_text comment_body comment_message full_text text tweet_text post_text message_text raw_content message"
        " content tweet selftext body post status_text caption caption.text text_original text_display comment texto"
        " texte testo mensaje mensagem nachricht inhalt teks metin текст 微博正文 正文 内容 本文 내용 النص description"
        " desc summary image_text link_text"
    ),
    "title": usual("title post_title headline titulo titre titolo titel judul başlık заголовок 标题 タイトル 제목"),
    "author": usual(
        "comment_author commenter_name author author.username author.handle author.screen_name screen_name"
        " user.screen_name username user.username handle user_handle post_owner.username post_owner.name page_name"
        " group_name author_name author_display_name author.unique_id user.unique_id owner.username author.nickname"
        " user account.handle account from.name user.name author_id user_id post_owner.id from_user channel_title autor"
        " usuario auteur 用户昵称"
    ),
    "links": usual("links urls entities.urls expanded_urls final_link link link_attachment.link link_attachment.url"),
    "photos": usual(
        "photos photo_urls photo_url images image_urls image_url media_urls media_url picture full_picture photo image"
        " display_url"
    ),
    "locations": usual("locations location location.name place.full_name geo.full_name place_name place"),
    "lat": LATITUDE,
    "lon": LONGITUDE,
    "position": usual("geo.coordinates.coordinates coordinates.coordinates geometry.coordinates"),
    "lang": usual("lang language tweet_language language_code idioma langue sprache"),
    "source": usual("source platform"),
}

#: Where platforms' own records tell who wrote a post, beside the usual names for its author.
ACCOUNT_FIELDS = usual(
    "did author.did author.id author.name user.id user.id_str account.id account.acct account.name account.username"
    " account.display_name attributed_to from from_id uploader snippet.author_display_name snippet.channel_title"
)
#: Fields that only comments have.
COMMENT_MARKS = usual("comment_id reply_id comment_text comment_body comment_message parent_comment_id text_display")
#: In a table of comments, these ids are those of what the comment is under.
PARENT_IDS = usual("post_id video_id aweme_id")


class Draft(msgspec.Struct, gc=False):
    """What a platform's record gives for each role."""

    id: Any = None
    time: Any = None
    text: Any = None
    title: Any = None
    author: Any = None
    links: Any = None
    photos: Any = None
    locations: Any = None
    lat: Any = None
    lon: Any = None
    lang: Any = None
    source: Any = None
    key: Any = None
    label: Any = None


@dataclass(frozen=True)
class Deletion:
    """A platform's notice that the post `id` is gone or, where that is None, every post by `author`."""

    id: str | None
    author: str | None = None
