"""How large an input may be. Lengths are in characters."""

# An id is a database key, and PostgreSQL indexes at most about 2,700 bytes.
MAX_ID_BYTES = 2_000
# For a title, category or group. Video sites allow titles of 100 to 300.
MAX_NAME = 5_000
# YouTube allows 5,000; the rest is room for a transcript.
MAX_DESCRIPTION = 200_000
# YouTube allows 500 for all of a video's tags together.
MAX_TAG = 500
MAX_TAGS = 2_000
# One row of a manifest, or one sidecar. yt-dlp writes about 1 MB a video, and more with comments.
MAX_RECORD = 32_000_000
# As many as a spreadsheet holds.
MAX_COLUMNS = 16_384
# Metadata packs up to about 20 times, rows that repeat one description about 150 times, and a bomb 1,000 times.
MAX_GZIP_RATIO = 300
